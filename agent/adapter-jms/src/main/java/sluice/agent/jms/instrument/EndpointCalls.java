package sluice.agent.jms.instrument;

import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import org.jspecify.annotations.Nullable;

/**
 * Notifies Sluice before a resource adapter's calls of {@code MessageEndpoint.beforeDelivery} and
 * {@code afterDelivery}, which begin and end the container's transaction.
 */
final class EndpointCalls extends MethodVisitor {
  private static final int EXTRA_STACK = 3;

  private final String className;

  EndpointCalls(MethodVisitor next, String className) {
    super(Opcodes.ASM9, next);
    this.className = className;
  }

  /** The notice for a call of that interface method, if it has one. */
  static @Nullable JmsMethod noticeOf(String owner, String name) {
    if (!owner.endsWith("/resource/spi/endpoint/MessageEndpoint")) {
      return null;
    }
    return name.equals("beforeDelivery")
        ? JmsMethod.BEFORE_DELIVERY
        : name.equals("afterDelivery") ? JmsMethod.AFTER_DELIVERY : null;
  }

  @Override
  public void visitMethodInsn(
      int opcode, String owner, String name, String descriptor, boolean isInterface) {
    JmsMethod notice = opcode == Opcodes.INVOKEINTERFACE ? noticeOf(owner, name) : null;
    if (notice != null) {
      if (notice == JmsMethod.BEFORE_DELIVERY) {
        // The endpoint lies under the call's one argument.
        super.visitInsn(Opcodes.DUP2);
        super.visitInsn(Opcodes.POP);
      } else {
        super.visitInsn(Opcodes.DUP);
      }
      JmsWeaver.callTakes(getDelegate(), notice.siteIn(Namespace.JAVAX), className);
      super.visitInsn(Opcodes.POP);
    }
    super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
  }

  @Override
  public void visitMaxs(int maxStack, int maxLocals) {
    super.visitMaxs(maxStack + EXTRA_STACK, maxLocals);
  }
}
