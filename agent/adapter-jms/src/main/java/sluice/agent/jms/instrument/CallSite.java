package sluice.agent.jms.instrument;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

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
  void hook(MethodNode method) {
    if (!method.name.startsWith(callerPrefix)) {
      return;
    }
    for (AbstractInsnNode instruction : method.instructions.toArray()) {
      if (instruction instanceof MethodInsnNode
          && instruction.getOpcode() != Opcodes.INVOKESTATIC
          && ((MethodInsnNode) instruction).name.equals(callee)) {
        String descriptor = ((MethodInsnNode) instruction).desc;
        MethodNode code = new MethodNode();
        if (descriptor.equals("()V")) {
          method.instructions.insertBefore(instruction, new InsnNode(Opcodes.DUP));
        } else if (Type.getReturnType(descriptor).getSort() == Type.OBJECT) {
          code.visitInsn(Opcodes.DUP);
        } else {
          code.visitInsn(Opcodes.ACONST_NULL);
        }
        JmsWeaver.callTakes(code, event.siteIn(Namespace.JAVAX), className);
        code.visitInsn(Opcodes.POP);
        method.instructions.insert(instruction, code.instructions);
        method.maxStack += EXTRA_STACK;
      }
    }
  }
}
