package sluice.agent.instrument;

import java.util.function.Consumer;
import net.bytebuddy.jar.asm.Label;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import org.jspecify.annotations.Nullable;

/**
 * Inserts a hook in place of the {@code next()} in {@code while (hasNext()) { x = next(); ... }},
 * and leaves the loop if the handler returns null. A loop of any other form is a mismatch.
 */
final class LoopHookSite extends HookSite {
  /** The call whose result is on top of the operand stack. */
  private enum Result {
    OF_HAS_NEXT,
    OF_HANDLER,
    OTHER
  }

  private Result result = Result.OTHER;

  /** Where the latest {@code hasNext()} jumps if it is false. */
  private @Nullable Label loopEnd;

  LoopHookSite(MethodVisitor next, Hook hook, Type method, Consumer<String> onPlaced) {
    super(next, hook, method, onPlaced);
  }

  @Override
  public void visitMethodInsn(
      int opcode, String owner, String name, String descriptor, boolean isInterface) {
    otherInstruction();
    if (name.equals("hasNext")) {
      result = Result.OF_HAS_NEXT;
      loopEnd = null;
    } else if (replaces(opcode, owner, name, descriptor)) {
      result = Result.OF_HANDLER;
    }
    super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
  }

  @Override
  public void visitJumpInsn(int opcode, Label target) {
    if (result == Result.OF_HAS_NEXT && opcode == Opcodes.IFEQ) {
      loopEnd = target;
    }
    otherInstruction();
    super.visitJumpInsn(opcode, target);
  }

  @Override
  public void visitVarInsn(int opcode, int slot) {
    super.visitVarInsn(opcode, slot);
    if (result == Result.OF_HANDLER && opcode == Opcodes.ASTORE && loopEnd != null) {
      super.visitVarInsn(Opcodes.ALOAD, slot);
      super.visitJumpInsn(Opcodes.IFNULL, loopEnd);
      result = Result.OTHER;
    }
    otherInstruction();
  }

  @Override
  public void visitInsn(int opcode) {
    otherInstruction();
    super.visitInsn(opcode);
  }

  @Override
  public void visitTypeInsn(int opcode, String type) {
    otherInstruction();
    super.visitTypeInsn(opcode, type);
  }

  @Override
  public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
    otherInstruction();
    super.visitFieldInsn(opcode, owner, name, descriptor);
  }

  private void otherInstruction() {
    if (result == Result.OF_HANDLER) {
      throw new IllegalArgumentException("it has no loop around " + hook);
    }
    result = Result.OTHER;
  }
}
