package sluice.agent.instrument;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Inserts one hook into one method's bytecode, as an {@code invokedynamic} that is linked to the
 * hook's handler.
 *
 * <p>The stack is the same before and after, and no jump target is new, so the method's stack map
 * frames stay valid and no class has to be loaded to compute them.
 */
final class HookSite {
  private static final Handle LINK =
      new Handle(
          Opcodes.H_INVOKESTATIC,
          DispatcherInstaller.NAME,
          "link",
          "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;",
          false);

  private final Hook hook;
  private final MethodNode method;
  private final BiConsumer<Hook, String> onPlaced;

  HookSite(Hook hook, MethodNode method, BiConsumer<Hook, String> onPlaced) {
    this.onPlaced = onPlaced;
    this.hook = hook;
    this.method = method;
  }

  /** Inserts the hook. False if the method does not have the code that the hook needs. */
  boolean place() {
    method.maxStack += Type.getArgumentsAndReturnSizes(method.desc) >> 2;
    if (hook.has(Hook.Trait.TRUE_RETURNS)) {
      return returnOnTrue();
    }
    if (hook.call == null) {
      method.instructions.insert(callHandler(Type.VOID_TYPE, new ArrayList<Type>(), hook.handler));
      return true;
    }
    boolean placed = false;
    for (AbstractInsnNode instruction : method.instructions.toArray()) {
      if (instruction instanceof MethodInsnNode
          && isWanted((MethodInsnNode) instruction, hook.call)) {
        if (hook.has(Hook.Trait.NULL_ENDS_LOOP) && !endLoopOnNull(instruction)) {
          return false;
        }
        replace((MethodInsnNode) instruction);
        placed = true;
        if (hook.has(Hook.Trait.FIRST_CALL_ONLY)) {
          break;
        }
      }
    }
    return placed;
  }

  private static boolean isWanted(MethodInsnNode call, String wanted) {
    return call.getOpcode() != Opcodes.INVOKESPECIAL
        && (call.owner.substring(call.owner.lastIndexOf('/') + 1) + "." + call.name + call.desc)
            .startsWith(wanted);
  }

  /**
   * Makes the method return at once if the handler returns true. The one new jump target has the
   * method's first frame, and the NOP keeps that apart from any frame that follows.
   */
  private boolean returnOnTrue() {
    InsnList code = callHandler(Type.BOOLEAN_TYPE, new ArrayList<Type>(), hook.handler);
    LabelNode body = new LabelNode();
    code.add(new JumpInsnNode(Opcodes.IFEQ, body));
    code.add(new InsnNode(Opcodes.RETURN));
    code.add(body);
    code.add(new FrameNode(Opcodes.F_SAME, 0, null, 0, null));
    code.add(new InsnNode(Opcodes.NOP));
    method.instructions.insert(code);
    return Type.getReturnType(method.desc).equals(Type.VOID_TYPE);
  }

  private void replace(MethodInsnNode call) {
    List<Type> onStack = new ArrayList<>();
    boolean isStatic = call.getOpcode() == Opcodes.INVOKESTATIC;
    if (!isStatic) {
      onStack.add(Type.getObjectType(call.owner));
    }
    onStack.addAll(Arrays.asList(Type.getArgumentTypes(call.desc)));
    Handle original =
        new Handle(
            isStatic
                ? Opcodes.H_INVOKESTATIC
                : call.itf ? Opcodes.H_INVOKEINTERFACE : Opcodes.H_INVOKEVIRTUAL,
            call.owner,
            call.name,
            call.desc,
            call.itf);
    method.instructions.insertBefore(
        call, callHandler(Type.getReturnType(call.desc), onStack, hook.handler, original));
    method.instructions.remove(call);
  }

  private InsnList callHandler(Type result, List<Type> parameters, Object... linkArguments) {
    InsnList code = new InsnList();
    int slot = 0;
    if (!hook.has(Hook.Trait.IN_STATIC_METHOD)) {
      code.add(new VarInsnNode(Opcodes.ALOAD, slot++));
      parameters.add(Type.getObjectType(hook.type));
    }
    if (hook.has(Hook.Trait.WITH_ARGUMENTS)) {
      for (Type argument : Type.getArgumentTypes(method.desc)) {
        code.add(new VarInsnNode(argument.getOpcode(Opcodes.ILOAD), slot));
        parameters.add(argument);
        slot += argument.getSize();
      }
    }
    String descriptor = Type.getMethodDescriptor(result, parameters.toArray(new Type[0]));
    onPlaced.accept(hook, descriptor);
    code.add(new InvokeDynamicInsnNode("sluice", descriptor, LINK, linkArguments));
    return code;
  }

  /**
   * After {@code x = next()}, adds {@code if (x == null)} a jump to where a false hasNext() goes.
   */
  private boolean endLoopOnNull(AbstractInsnNode next) {
    AbstractInsnNode hasNext = next.getPrevious();
    while (hasNext != null
        && !(hasNext instanceof MethodInsnNode
            && ((MethodInsnNode) hasNext).name.equals("hasNext"))) {
      hasNext = hasNext.getPrevious();
    }
    AbstractInsnNode store = next.getNext();
    if (hasNext == null
        || hasNext.getNext().getOpcode() != Opcodes.IFEQ
        || store.getOpcode() != Opcodes.ASTORE) {
      return false;
    }
    InsnList exit = new InsnList();
    exit.add(new VarInsnNode(Opcodes.ALOAD, ((VarInsnNode) store).var));
    exit.add(new JumpInsnNode(Opcodes.IFNULL, ((JumpInsnNode) hasNext.getNext()).label));
    method.instructions.insert(store, exit);
    return true;
  }
}
