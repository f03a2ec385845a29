package sluice.agent.instrument;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.security.ProtectionDomain;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.commons.ClassRemapper;
import net.bytebuddy.jar.asm.commons.SimpleRemapper;
import org.jspecify.annotations.Nullable;

/**
 * Defines the class that woven code calls, {@link HookDispatcher}, in {@code java.lang}.
 *
 * <p>It is defined from bytes. Adding a jar to the bootstrap class path would print a JVM warning,
 * and a manifest's Boot-Class-Path breaks when the jar is renamed.
 */
public final class DispatcherInstaller {
  public static final String NAME = "java/lang/SluiceBridge";
  private static final String TEMPLATE = "sluice/agent/instrument/HookDispatcher";

  private final Instrumentation instrumentation;
  private @Nullable Class<?> dispatcher;

  public DispatcherInstaller(Instrumentation instrumentation) {
    this.instrumentation = instrumentation;
  }

  /** Sets one of the dispatcher's fields, after defining the dispatcher if need be. */
  public synchronized void connect(String field, Object value) {
    try {
      if (dispatcher == null) {
        dispatcher = define();
      }
      dispatcher.getField(field).set(null, value);
    } catch (IOException | ReflectiveOperationException e) {
      throw new IllegalStateException("cannot define the dispatcher: " + e, e);
    }
  }

  private Class<?> define() throws IOException, ReflectiveOperationException {
    ClassWriter renamed = new ClassWriter(0);
    new ClassReader(ClassBytes.read(DispatcherInstaller.class.getClassLoader(), TEMPLATE))
        .accept(new ClassRemapper(renamed, new SimpleRemapper(Opcodes.ASM9, TEMPLATE, NAME)), 0);
    byte[] bytes = renamed.toByteArray();
    boolean hasModules = !System.getProperty("java.specification.version", "").startsWith("1.");
    return hasModules ? defineWithLookup(instrumentation, bytes) : defineWithUnsafe(bytes);
  }

  /** Opens {@code java.lang} to Sluice's own loader and to nobody else. */
  private static Class<?> defineWithLookup(Instrumentation instrumentation, byte[] bytes)
      throws ReflectiveOperationException {
    Method getModule = Class.class.getMethod("getModule");
    Map<String, Set<Object>> opens =
        Collections.singletonMap(
            "java.lang", Collections.singleton(getModule.invoke(DispatcherInstaller.class)));
    Instrumentation.class
        .getMethod(
            "redefineModule",
            getModule.getReturnType(),
            Set.class,
            Map.class,
            Map.class,
            Set.class,
            Map.class)
        .invoke(
            instrumentation,
            getModule.invoke(Object.class),
            Collections.emptySet(),
            Collections.emptyMap(),
            opens,
            Collections.emptySet(),
            Collections.emptyMap());
    Object inJavaLang =
        MethodHandles.class
            .getMethod("privateLookupIn", Class.class, MethodHandles.Lookup.class)
            .invoke(null, Object.class, MethodHandles.lookup());
    return (Class<?>)
        MethodHandles.Lookup.class
            .getMethod("defineClass", byte[].class)
            .invoke(inJavaLang, (Object) bytes);
  }

  private static Class<?> defineWithUnsafe(byte[] bytes) throws ReflectiveOperationException {
    Class<?> unsafe = Class.forName("sun.misc.Unsafe");
    Field instance = unsafe.getDeclaredField("theUnsafe");
    instance.setAccessible(true);
    return (Class<?>)
        unsafe
            .getMethod(
                "defineClass",
                String.class,
                byte[].class,
                int.class,
                int.class,
                ClassLoader.class,
                ProtectionDomain.class)
            .invoke(instance.get(null), NAME.replace('/', '.'), bytes, 0, bytes.length, null, null);
  }
}
