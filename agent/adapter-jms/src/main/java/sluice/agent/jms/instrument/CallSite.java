package sluice.agent.jms.instrument;

import java.util.stream.Stream;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import org.jspecify.annotations.Nullable;

/**
 * A call inside a provider or a framework that marks a moment for which JMS has no method. Sluice
 * is notified when that call returns. It does without the notice in a release that lacks the call.
 */
enum CallSite {
  CLASSIC_DEQUEUE(
      "org/apache/activemq/ActiveMQMessageConsumer", "receive", "dequeue", JmsMethod.DEQUEUED),
  ARTEMIS_DEQUEUE(
      "org/apache/activemq/artemis/jms/client/ActiveMQMessageConsumer",
      "getMessage",
      "doBeforeReceive",
      JmsMethod.DEQUEUED),
  CLASSIC_SESSION_DEQUEUE(
      "org/apache/activemq/ActiveMQSession", "run", "dequeueNoWait", JmsMethod.SESSION_DEQUEUED),
  QPID_DEQUEUE("org/apache/qpid/jms/JmsMessageConsumer", "receive", "dequeue", JmsMethod.DEQUEUED),
  SPRING_POLL(
      "org/springframework/jms/listener/AbstractPollingMessageListenerContainer",
      "receiveAndExecute",
      "doReceiveAndExecute",
      JmsMethod.POLL_ENDED);

  private static final int EXTRA_STACK = 3;

  private final String className;
  private final String callerPrefix;
  private final String callee;
  private final JmsMethod event;

  CallSite(String className, String callerPrefix, String callee, JmsMethod event) {
    this.className = className;
    this.callerPrefix = callerPrefix;
    this.callee = callee;
    this.event = event;
  }

  static @Nullable CallSite in(String className) {
    return Stream.of(values())
        .filter(site -> site.className.equals(className))
        .findFirst()
        .orElse(null);
  }

  /** The notice carries the call's result, or the receiver of a call like {@code void f()}. */
  MethodVisitor hook(String method, MethodVisitor next) {
    if (!method.startsWith(callerPrefix)) {
      return next;
    }
    return new MethodVisitor(Opcodes.ASM9, next) {
      @Override
      public void visitMethodInsn(
          int opcode, String owner, String name, String descriptor, boolean isInterface) {
        boolean wanted = opcode != Opcodes.INVOKESTATIC && name.equals(callee);
        boolean carriesReceiver = descriptor.equals("()V");
        if (wanted && carriesReceiver) {
          next.visitInsn(Opcodes.DUP);
        }
        next.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
        if (wanted) {
          if (!carriesReceiver) {
            boolean hasResult = Type.getReturnType(descriptor).getSort() == Type.OBJECT;
            next.visitInsn(hasResult ? Opcodes.DUP : Opcodes.ACONST_NULL);
          }
          JmsWeaver.callTakes(next, event.siteIn(Namespace.JAVAX), className);
          next.visitInsn(Opcodes.POP);
        }
      }

      @Override
      public void visitMaxs(int maxStack, int maxLocals) {
        next.visitMaxs(maxStack + EXTRA_STACK, maxLocals);
      }
    };
  }
}
