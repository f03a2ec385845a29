package sluice.agent.jms.instrument;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;
import sluice.agent.instrument.DispatcherInstaller;

/**
 * Rewrites one class's bytecode to hook its JMS methods and its calls of {@code onMessage}. Hooking
 * the calls also reaches listeners that are lambdas.
 *
 * <p>It goes by signatures and loads nothing; whether an object really is a producer or a session
 * is settled when it is called. It uses plain static calls, so a class of any age will do.
 */
public final class JmsWeaver extends ClassVisitor {
  private static final String OBJECT = "Ljava/lang/Object;";
  private static final String TAKES = "(" + OBJECT + "ILjava/lang/String;)Z";
  private static final String CALL =
      "(" + OBJECT + "I" + OBJECT + OBJECT + "IIJ" + OBJECT + ")" + OBJECT;
  private static final String DELIVER = "(" + OBJECT + OBJECT + OBJECT + "I)V";
  private static final int STACK_FOR_CALL = 9;

  private final ClassScan scan;
  private String className = "";
  private boolean hasFrames;

  private JmsWeaver(ClassWriter writer, ClassScan scan) {
    super(Opcodes.ASM9, writer);
    this.scan = scan;
  }

  public static boolean hasHooks(byte[] original) {
    return !new ClassScan(new ClassReader(original)).isEmpty();
  }

  /** Null if the class has nothing to hook. */
  public static byte @Nullable [] weave(byte[] original) {
    ClassReader reader = new ClassReader(original);
    ClassScan scan = new ClassScan(reader);
    if (scan.isEmpty()) {
      return null;
    }
    ClassWriter writer = new ClassWriter(reader, 0);
    reader.accept(new JmsWeaver(writer, scan), 0);
    return writer.toByteArray();
  }

  @Override
  public void visit(
      int version,
      int access,
      String name,
      @Nullable String signature,
      @Nullable String superName,
      String @Nullable [] interfaces) {
    className = name;
    hasFrames = (version & 0xFFFF) >= Opcodes.V1_6;
    super.visit(version, access, name, signature, superName, interfaces);
  }

  @Override
  public MethodVisitor visitMethod(
      int access,
      String name,
      String descriptor,
      @Nullable String signature,
      String @Nullable [] exceptions) {
    MethodVisitor output = super.visitMethod(access, name, descriptor, signature, exceptions);
    List<Integer> sites = scan.sitesOf(name + descriptor);
    if (sites.isEmpty() && !scan.callsListeners && scan.callSite == null) {
      return output;
    }
    return new MethodNode(Opcodes.ASM9, access, name, descriptor, signature, exceptions) {
      @Override
      public void visitEnd() {
        hookListenerCalls(this);
        if (scan.callSite != null) {
          scan.callSite.hook(this);
        }
        sites.forEach(site -> hookEntry(this, site));
        accept(output);
      }
    };
  }

  /**
   * Adds {@code if (takes(this)) return call(this, arguments)}. Sluice then calls the method again,
   * and that time does not intercept it. The one new jump target has the method's first frame.
   */
  private void hookEntry(MethodNode method, int site) {
    MethodNode code = new MethodNode();
    code.visitVarInsn(Opcodes.ALOAD, 0);
    callTakes(code, site, className);
    JmsMethod.Kind kind = JmsMethod.at(site).kind;
    if (kind == JmsMethod.Kind.SETTLE || kind == JmsMethod.Kind.OPEN) {
      code.visitInsn(Opcodes.POP);
    } else {
      Label body = new Label();
      code.visitJumpInsn(Opcodes.IFEQ, body);
      returnCall(code, site, method.desc);
      code.visitLabel(body);
      if (hasFrames) {
        code.visitFrame(Opcodes.F_SAME, 0, null, 0, null);
      }
      code.visitInsn(Opcodes.NOP);
    }
    method.instructions.insert(code.instructions);
    method.maxStack = Math.max(method.maxStack, STACK_FOR_CALL);
  }

  /** Replaces the object on top of the stack with the dispatcher's answer about it. */
  static void callTakes(MethodVisitor code, int site, String className) {
    code.visitIntInsn(Opcodes.SIPUSH, site);
    code.visitLdcInsn(className.replace('/', '.'));
    code.visitMethodInsn(Opcodes.INVOKESTATIC, DispatcherInstaller.NAME, "takes", TAKES, false);
  }

  private static void returnCall(MethodVisitor code, int site, String descriptor) {
    // The slot of each of the dispatcher's arguments, or 0.
    int destination = 0;
    int payload = 0;
    int mode = 0;
    int millis = 0;
    int listener = 0;
    int slot = 1;
    for (Type argument : Type.getArgumentTypes(descriptor)) {
      if (argument.getSort() == Type.INT) {
        mode = mode == 0 ? slot : mode;
      } else if (argument.getSort() == Type.LONG) {
        millis = slot;
      } else if (slot == 1 && JmsMethod.at(site).givesDestination) {
        destination = slot;
      } else if (payload == 0) {
        payload = slot;
      } else {
        listener = slot;
      }
      slot += argument.getSize();
    }
    code.visitVarInsn(Opcodes.ALOAD, 0);
    code.visitIntInsn(Opcodes.SIPUSH, site);
    push(code, Opcodes.ALOAD, destination, Opcodes.ACONST_NULL);
    push(code, Opcodes.ALOAD, payload, Opcodes.ACONST_NULL);
    push(code, Opcodes.ILOAD, mode, Opcodes.ICONST_0);
    push(code, Opcodes.ILOAD, mode == 0 ? 0 : mode + 1, Opcodes.ICONST_0);
    push(code, Opcodes.LLOAD, millis, Opcodes.LCONST_0);
    push(code, Opcodes.ALOAD, listener, Opcodes.ACONST_NULL);
    code.visitMethodInsn(Opcodes.INVOKESTATIC, DispatcherInstaller.NAME, "call", CALL, false);
    Type result = Type.getReturnType(descriptor);
    if (result.getSort() == Type.VOID) {
      code.visitInsn(Opcodes.POP);
    } else {
      code.visitTypeInsn(Opcodes.CHECKCAST, result.getInternalName());
    }
    code.visitInsn(result.getOpcode(Opcodes.IRETURN));
  }

  private static void push(MethodVisitor code, int load, int slot, int absent) {
    if (slot == 0) {
      code.visitInsn(absent);
    } else {
      code.visitVarInsn(load, slot);
    }
  }

  private static void hookListenerCalls(MethodNode method) {
    int stack = method.maxStack;
    for (AbstractInsnNode instruction : method.instructions.toArray()) {
      Namespace namespace =
          instruction.getOpcode() == Opcodes.INVOKEINTERFACE
              ? ClassScan.namespaceOfListener(
                  ((MethodInsnNode) instruction).owner, ((MethodInsnNode) instruction).name)
              : null;
      if (namespace != null) {
        MethodNode code = new MethodNode();
        if (keepsThis(method)) {
          code.visitVarInsn(Opcodes.ALOAD, 0);
        } else {
          code.visitInsn(Opcodes.ACONST_NULL);
        }
        code.visitIntInsn(Opcodes.SIPUSH, namespace.site());
        code.visitMethodInsn(
            Opcodes.INVOKESTATIC, DispatcherInstaller.NAME, "deliver", DELIVER, false);
        method.instructions.insertBefore(instruction, code.instructions);
        method.instructions.remove(instruction);
        method.maxStack = stack + 2;
      }
    }
  }

  /**
   * Whether slot 0 holds {@code this} throughout. An optimizer may reuse it, or drop it from a
   * frame.
   */
  private static boolean keepsThis(MethodNode method) {
    boolean keeps = (method.access & Opcodes.ACC_STATIC) == 0 && !method.name.equals("<init>");
    int locals = 1 + Type.getArgumentTypes(method.desc).length;
    for (AbstractInsnNode instruction : method.instructions) {
      if (instruction instanceof VarInsnNode) {
        keeps &= ((VarInsnNode) instruction).var != 0 || instruction.getOpcode() == Opcodes.ALOAD;
      } else if (instruction instanceof FrameNode) {
        FrameNode frame = (FrameNode) instruction;
        if (frame.type == Opcodes.F_FULL || frame.type == Opcodes.F_NEW) {
          locals = frame.local.size();
          keeps &= locals > 0 && frame.local.get(0) instanceof String;
        } else if (frame.type == Opcodes.F_APPEND || frame.type == Opcodes.F_CHOP) {
          locals += frame.type == Opcodes.F_APPEND ? frame.local.size() : -frame.local.size();
          keeps &= locals > 0;
        }
      }
    }
    return keeps;
  }
}
