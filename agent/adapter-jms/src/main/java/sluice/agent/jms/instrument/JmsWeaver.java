package sluice.agent.jms.instrument;

import java.util.function.Consumer;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.Label;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import org.jspecify.annotations.Nullable;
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
  private static final String INTERCEPTS = "(" + OBJECT + "I" + OBJECT + OBJECT + OBJECT + ")Z";
  private static final int STACK_FOR_CALL = 9;

  private final ClassScan scan;
  private final @Nullable ListenerCalls listenerCalls;
  private String className = "";
  private boolean hasFrames;

  private JmsWeaver(ClassWriter writer, ClassScan scan, @Nullable ListenerCalls listenerCalls) {
    super(Opcodes.ASM9, writer);
    this.scan = scan;
    this.listenerCalls = listenerCalls;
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
    ListenerCalls listenerCalls = scan.callsListeners ? new ListenerCalls(reader) : null;
    reader.accept(new JmsWeaver(writer, scan, listenerCalls), 0);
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
    MethodVisitor code = super.visitMethod(access, name, descriptor, signature, exceptions);
    for (int site : scan.sitesOf(name + descriptor)) {
      code = atEntry(code, entry -> hookEntry(entry, site, descriptor));
    }
    ContainerMethod ofContainer = scan.containerMethods.get(name + descriptor);
    if (ofContainer != null) {
      code = atEntry(code, entry -> hookEntry(entry, ofContainer));
    }
    if (scan.callsEndpoints) {
      code = new EndpointCalls(code, className);
    }
    if (scan.callSite != null) {
      code = scan.callSite.hook(name, code);
    }
    return listenerCalls == null ? code : listenerCalls.hook(name + descriptor, code);
  }

  private static MethodVisitor atEntry(MethodVisitor next, Consumer<MethodVisitor> hook) {
    return new MethodVisitor(Opcodes.ASM9, next) {
      @Override
      public void visitCode() {
        super.visitCode();
        hook.accept(next);
      }

      @Override
      public void visitMaxs(int maxStack, int maxLocals) {
        super.visitMaxs(Math.max(maxStack, STACK_FOR_CALL), maxLocals);
      }
    };
  }

  /** Adds {@code if (intercepts(this, arguments)) return}. */
  private void hookEntry(MethodVisitor code, ContainerMethod method) {
    code.visitVarInsn(Opcodes.ALOAD, 0);
    code.visitIntInsn(Opcodes.SIPUSH, method.site());
    for (int slot = 1; slot <= 3; slot++) {
      push(code, Opcodes.ALOAD, slot <= method.parameters ? slot : 0, Opcodes.ACONST_NULL);
    }
    code.visitMethodInsn(
        Opcodes.INVOKESTATIC, DispatcherInstaller.NAME, "intercepts", INTERCEPTS, false);
    Label body = new Label();
    code.visitJumpInsn(Opcodes.IFEQ, body);
    code.visitInsn(Opcodes.RETURN);
    beginBody(code, body);
  }

  /** The one new jump target has the method's first frame. */
  private void beginBody(MethodVisitor code, Label body) {
    code.visitLabel(body);
    if (hasFrames) {
      code.visitFrame(Opcodes.F_SAME, 0, null, 0, null);
    }
    code.visitInsn(Opcodes.NOP);
  }

  /**
   * Adds {@code if (takes(this)) return call(this, arguments)}. Sluice then calls the method again,
   * and that time does not intercept it.
   */
  private void hookEntry(MethodVisitor code, int site, String descriptor) {
    code.visitVarInsn(Opcodes.ALOAD, 0);
    callTakes(code, site, className);
    JmsMethod.Kind kind = JmsMethod.at(site).kind;
    if (kind == JmsMethod.Kind.SETTLE || kind == JmsMethod.Kind.OPEN) {
      code.visitInsn(Opcodes.POP);
    } else {
      Label body = new Label();
      code.visitJumpInsn(Opcodes.IFEQ, body);
      returnCall(code, site, descriptor);
      beginBody(code, body);
    }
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
}
