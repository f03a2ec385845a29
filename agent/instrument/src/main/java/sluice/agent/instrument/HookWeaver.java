package sluice.agent.instrument;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites the hooked methods of one class and copies the rest. Adds no field, method or interface.
 */
public final class HookWeaver extends ClassVisitor {
  private final List<Hook> hooks;
  private final List<Hook> unplaced;
  private final BiConsumer<Hook, String> onPlaced;

  private HookWeaver(ClassWriter writer, List<Hook> hooks, BiConsumer<Hook, String> onPlaced) {
    super(Opcodes.ASM9, writer);
    this.onPlaced = onPlaced;
    this.hooks = hooks;
    this.unplaced = new ArrayList<>(hooks);
  }

  /**
   * Returns the class with its hooks.
   *
   * @throws IllegalArgumentException if it does not have a place that a hook needs
   */
  static byte[] weave(byte[] original, List<Hook> hooks) {
    return weave(new ClassReader(original), hooks, (hook, site) -> {});
  }

  /**
   * As the other {@code weave}, and reports each call that it inserts, with that call's descriptor.
   */
  public static byte[] weave(
      ClassReader reader, List<Hook> hooks, BiConsumer<Hook, String> onPlaced) {
    ClassWriter writer = new ClassWriter(reader, 0);
    HookWeaver weaver = new HookWeaver(writer, hooks, onPlaced);
    reader.accept(weaver, 0);
    for (Hook hook : weaver.unplaced) {
      if (!hook.has(Hook.Trait.OPTIONAL)) {
        throw new IllegalArgumentException("it has no " + hook);
      }
    }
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
    if ((version & 0xFFFF) < Opcodes.V1_7) {
      throw new IllegalArgumentException("its classes are older than Java 7");
    }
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
    String method = name + descriptor;
    // From the last to the first, so that the first hook is the first to see the method's code.
    for (int i = hooks.size() - 1; i >= 0; i--) {
      Hook hook = hooks.get(i);
      if (method.startsWith(hook.method)
          && (access & Opcodes.ACC_BRIDGE) == 0
          && ((access & Opcodes.ACC_STATIC) != 0) == hook.has(Hook.Trait.IN_STATIC_METHOD)) {
        code = siteOf(hook, Type.getMethodType(descriptor), code);
      }
    }
    return code;
  }

  private HookSite siteOf(Hook hook, Type method, MethodVisitor next) {
    Consumer<String> placed =
        site -> {
          unplaced.remove(hook);
          onPlaced.accept(hook, site);
        };
    return hook.has(Hook.Trait.NULL_ENDS_LOOP)
        ? new LoopHookSite(next, hook, method, placed)
        : new HookSite(next, hook, method, placed);
  }
}
