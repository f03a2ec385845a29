package sluice.agent.instrument;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import net.bytebuddy.jar.asm.Handle;
import net.bytebuddy.jar.asm.Label;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;

/**
 * Inserts one hook into one method's bytecode, as an {@code invokedynamic} that is linked to the
 * hook's handler.
 *
 * <p>The operand stack is the same before and after, so the method's stack map frames stay valid
 * and no class has to be loaded to compute them.
 */
class HookSite extends MethodVisitor {
  private static final Handle LINK =
      new Handle(
          Opcodes.H_INVOKESTATIC,
          DispatcherInstaller.NAME,
          "link",
          "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;",
          false);

  final Hook hook;
  private final Type method;
  private final Consumer<String> onPlaced;
  private boolean placed;

  /** Reports the descriptor of each call that it inserts to {@code onPlaced}. */
  HookSite(MethodVisitor next, Hook hook, Type method, Consumer<String> onPlaced) {
    super(Opcodes.ASM9, next);
    this.hook = hook;
    this.method = method;
    this.onPlaced = onPlaced;
  }

  @Override
  public void visitCode() {
    super.visitCode();
    if (hook.has(Hook.Trait.TRUE_RETURNS)) {
      if (method.getReturnType().equals(Type.VOID_TYPE)) {
        returnOnTrue();
      }
    } else if (hook.call == null) {
      callHandler(Type.VOID_TYPE, new ArrayList<>(), hook.handler);
    }
  }

  @Override
  public void visitMethodInsn(
      int opcode, String owner, String name, String descriptor, boolean isInterface) {
    if (!replaces(opcode, owner, name, descriptor)) {
      super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
      return;
    }
    List<Type> onStack = new ArrayList<>();
    int kind = Opcodes.H_INVOKESTATIC;
    if (opcode != Opcodes.INVOKESTATIC) {
      onStack.add(Type.getObjectType(owner));
      kind = isInterface ? Opcodes.H_INVOKEINTERFACE : Opcodes.H_INVOKEVIRTUAL;
    }
    Collections.addAll(onStack, Type.getArgumentTypes(descriptor));
    Handle original = new Handle(kind, owner, name, descriptor, isInterface);
    callHandler(Type.getReturnType(descriptor), onStack, hook.handler, original);
  }

  @Override
  public void visitMaxs(int maxStack, int maxLocals) {
    super.visitMaxs(maxStack + (method.getArgumentsAndReturnSizes() >> 2), maxLocals);
  }

  final boolean replaces(int opcode, String owner, String name, String descriptor) {
    return hook.call != null
        && opcode != Opcodes.INVOKESPECIAL
        && !(placed && hook.has(Hook.Trait.FIRST_CALL_ONLY))
        && (owner.substring(owner.lastIndexOf('/') + 1) + "." + name + descriptor)
            .startsWith(hook.call);
  }

  /**
   * Makes the method return at once if the handler returns true. The one new jump target has the
   * method's first frame, and the NOP keeps that apart from any frame that follows.
   */
  private void returnOnTrue() {
    Label body = new Label();
    callHandler(Type.BOOLEAN_TYPE, new ArrayList<>(), hook.handler);
    super.visitJumpInsn(Opcodes.IFEQ, body);
    super.visitInsn(Opcodes.RETURN);
    super.visitLabel(body);
    super.visitFrame(Opcodes.F_SAME, 0, null, 0, null);
    super.visitInsn(Opcodes.NOP);
  }

  private void callHandler(Type result, List<Type> parameters, Object... linkArguments) {
    int slot = 0;
    if (!hook.has(Hook.Trait.IN_STATIC_METHOD)) {
      super.visitVarInsn(Opcodes.ALOAD, slot++);
      parameters.add(Type.getObjectType(hook.type));
    }
    if (hook.has(Hook.Trait.WITH_ARGUMENTS)) {
      for (Type argument : method.getArgumentTypes()) {
        super.visitVarInsn(argument.getOpcode(Opcodes.ILOAD), slot);
        parameters.add(argument);
        slot += argument.getSize();
      }
    }
    String descriptor = Type.getMethodDescriptor(result, parameters.toArray(new Type[0]));
    super.visitInvokeDynamicInsn("sluice", descriptor, LINK, linkArguments);
    placed = true;
    onPlaced.accept(descriptor);
  }
}
