package sluice.agent.instrument;

import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.Handle;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import org.jspecify.annotations.Nullable;

/**
 * Redirects an adapter's calls of methods that an old release of its broker lacks, as the adapter's
 * classes load. Each goes to a <em>backport</em>: a static method of the adapter with the same name
 * and result, which takes the receiver as its first parameter.
 *
 * <p>So an adapter is written against one release, and a release that has all its methods runs it
 * unchanged. The check of the broker finds out which calls to redirect.
 */
public final class Backports implements UnaryOperator<byte[]> {
  private final Map<String, Handle> byMethod = new HashMap<>();

  /** Redirects the calls of one method. All are added before the first class is rewritten. */
  public void add(String owner, String name, String descriptor, Handle backport) {
    byMethod.put(keyOf(owner, name, descriptor), backport);
  }

  /** Returns the class file with its calls redirected. */
  @Override
  public byte[] apply(byte[] original) {
    if (byMethod.isEmpty()) {
      return original;
    }
    ClassReader reader = new ClassReader(original);
    ClassWriter writer = new ClassWriter(reader, 0);
    reader.accept(
        new ClassVisitor(Opcodes.ASM9, writer) {
          @Override
          public MethodVisitor visitMethod(
              int access,
              String name,
              String descriptor,
              @Nullable String signature,
              String @Nullable [] exceptions) {
            return new Redirection(
                super.visitMethod(access, name, descriptor, signature, exceptions));
          }
        },
        0);
    return writer.toByteArray();
  }

  private static String keyOf(String owner, String name, String descriptor) {
    return owner + "." + name + descriptor;
  }

  /** Rewrites one method. The operand stack stays the same, so its frames stay valid. */
  private final class Redirection extends MethodVisitor {
    Redirection(MethodVisitor next) {
      super(Opcodes.ASM9, next);
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean isInterface) {
      Handle backport = byMethod.get(keyOf(owner, name, descriptor));
      if (backport == null) {
        super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
      } else {
        super.visitMethodInsn(
            Opcodes.INVOKESTATIC, backport.getOwner(), name, backport.getDesc(), false);
      }
    }

    /** A method reference names its method among these arguments. */
    @Override
    public void visitInvokeDynamicInsn(
        String name, String descriptor, Handle bootstrap, Object... arguments) {
      Object[] redirected = arguments.clone();
      for (int i = 0; i < redirected.length; i++) {
        if (redirected[i] instanceof Handle) {
          Handle method = (Handle) redirected[i];
          redirected[i] =
              byMethod.getOrDefault(
                  keyOf(method.getOwner(), method.getName(), method.getDesc()), method);
        }
      }
      super.visitInvokeDynamicInsn(name, descriptor, bootstrap, redirected);
    }
  }
}
