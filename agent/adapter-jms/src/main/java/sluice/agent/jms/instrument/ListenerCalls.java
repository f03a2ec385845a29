package sluice.agent.jms.instrument;

import java.util.HashMap;
import java.util.Map;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.DispatcherInstaller;

/**
 * Replaces one class's calls of {@code MessageListener.onMessage}. The hook also gets the caller's
 * {@code this}, so the class is read once beforehand to see which methods can pass it.
 */
final class ListenerCalls extends ClassVisitor {
  private static final String DELIVER =
      "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;I)V";

  /** The methods that call a listener, by name and descriptor. */
  private final Map<String, MethodScan> callers = new HashMap<>();

  ListenerCalls(ClassReader reader) {
    super(Opcodes.ASM9);
    reader.accept(this, ClassReader.SKIP_DEBUG);
  }

  MethodVisitor hook(String method, MethodVisitor next) {
    MethodScan caller = callers.get(method);
    if (caller == null) {
      return next;
    }
    return new MethodVisitor(Opcodes.ASM9, next) {
      @Override
      public void visitMethodInsn(
          int opcode, String owner, String name, String descriptor, boolean isInterface) {
        Namespace namespace = namespaceOf(opcode, owner, name);
        if (namespace == null) {
          next.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
          return;
        }
        if (caller.keepsThis) {
          next.visitVarInsn(Opcodes.ALOAD, 0);
        } else {
          next.visitInsn(Opcodes.ACONST_NULL);
        }
        next.visitIntInsn(Opcodes.SIPUSH, namespace.site());
        next.visitMethodInsn(
            Opcodes.INVOKESTATIC, DispatcherInstaller.NAME, "deliver", DELIVER, false);
      }

      @Override
      public void visitMaxs(int maxStack, int maxLocals) {
        next.visitMaxs(maxStack + 2, maxLocals);
      }
    };
  }

  @Override
  public MethodVisitor visitMethod(
      int access,
      String name,
      String descriptor,
      @Nullable String signature,
      String @Nullable [] exceptions) {
    return new MethodScan(access, name, descriptor);
  }

  private static @Nullable Namespace namespaceOf(int opcode, String owner, String name) {
    return opcode == Opcodes.INVOKEINTERFACE ? ClassScan.namespaceOfListener(owner, name) : null;
  }

  private final class MethodScan extends MethodVisitor {
    /**
     * Whether slot 0 holds {@code this} throughout. An optimizer may reuse it, or drop it from a
     * frame.
     */
    boolean keepsThis;

    private final String method;
    private int locals;

    MethodScan(int access, String name, String descriptor) {
      super(Opcodes.ASM9);
      method = name + descriptor;
      keepsThis = (access & Opcodes.ACC_STATIC) == 0 && !name.equals("<init>");
      locals = 1 + Type.getArgumentCount(descriptor);
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean isInterface) {
      if (namespaceOf(opcode, owner, name) != null) {
        callers.put(method, this);
      }
    }

    @Override
    public void visitVarInsn(int opcode, int slot) {
      keepsThis &= slot != 0 || opcode == Opcodes.ALOAD;
    }

    @Override
    public void visitFrame(int type, int count, Object[] local, int stackSize, Object[] stack) {
      if (type == Opcodes.F_FULL || type == Opcodes.F_NEW) {
        locals = count;
        keepsThis &= locals > 0 && local[0] instanceof String;
      } else if (type == Opcodes.F_APPEND || type == Opcodes.F_CHOP) {
        locals += type == Opcodes.F_APPEND ? count : -count;
        keepsThis &= locals > 0;
      }
    }
  }
}
