package sluice.agent.instrument;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Set;
import sluice.spi.host.Log;

/**
 * Runs the check of a broker in a class loader of its own. The check runs once, and the JVM can
 * then unload its classes and Byte Buddy's type descriptions, which take over a megabyte.
 */
final class DisposableCheck extends ClassLoader {
  private static final String PACKAGE = "sluice.agent.instrument.check.";

  private DisposableCheck() {
    super(DisposableCheck.class.getClassLoader());
  }

  /** Checks the broker in that loader. */
  @SuppressWarnings("unchecked")
  static CheckResult run(BrokerInstrumentation provider, ClassLoader host) {
    BrokerRelease release = BrokerRelease.of(provider, host);
    try {
      Class<?> check = new DisposableCheck().loadClass(PACKAGE + "AdapterCheck");
      Object result =
          check
              .getConstructor(BrokerInstrumentation.class, ClassLoader.class)
              .newInstance(provider, host);
      return new CheckResult(
          release,
          new ArrayList<>((Set<String>) check.getField("mismatches").get(result)),
          (Backports) check.getField("backports").get(result));
    } catch (ReflectiveOperationException unreadable) {
      return new CheckResult(
          release, Collections.singletonList(Log.reasonOf(unreadable)), new Backports());
    }
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    // The class visitors are shared with the weavers.
    if (!name.startsWith(PACKAGE)
        && (!name.startsWith("net.bytebuddy.") || name.startsWith("net.bytebuddy.jar.asm."))) {
      return super.loadClass(name, resolve);
    }
    Class<?> loaded = findLoadedClass(name);
    return loaded != null ? loaded : findClass(name);
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    try {
      byte[] bytes = ClassBytes.read(getParent(), name.replace('.', '/'));
      return defineClass(name, bytes, 0, bytes.length, getClass().getProtectionDomain());
    } catch (IOException absent) {
      throw new ClassNotFoundException(name, absent);
    }
  }
}
