package sluice.agent.instrument;

import java.io.IOException;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import sluice.spi.QosRuntime;

/**
 * The class loader of one adapter, which sees both Sluice's classes and the host's. Hooks are
 * static methods, so it also carries the runtime that they use.
 */
public final class AdapterLoader extends ClassLoader {
  private static final ClassLoader SLUICE = AdapterLoader.class.getClassLoader();

  static {
    registerAsParallelCapable();
  }

  private final String prefix;
  private final Supplier<QosRuntime> runtime;
  private final UnaryOperator<byte[]> rewrite;

  /**
   * Creates a loader that passes each of the adapter's class files through {@code rewrite} before
   * defining it.
   */
  public AdapterLoader(
      String adapterPackage,
      @Nullable ClassLoader host,
      UnaryOperator<byte[]> rewrite,
      Supplier<QosRuntime> runtime) {
    super(host);
    this.runtime = runtime;
    this.rewrite = rewrite;
    this.prefix = adapterPackage + ".";
  }

  /** The runtime of the adapter that the class belongs to. */
  public static QosRuntime runtimeOf(Class<?> ofAdapter) {
    return ((AdapterLoader) ofAdapter.getClassLoader()).runtime.get();
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    if (!name.startsWith(prefix)) {
      return Class.forName(name, false, name.startsWith("sluice.") ? SLUICE : getParent());
    }
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      if (loaded != null) {
        return loaded;
      }
      try {
        byte[] bytes = rewrite.apply(ClassBytes.read(SLUICE, name.replace('.', '/')));
        return defineClass(name, bytes, 0, bytes.length, AdapterLoader.class.getProtectionDomain());
      } catch (IOException e) {
        throw new ClassNotFoundException(name, e);
      }
    }
  }
}
