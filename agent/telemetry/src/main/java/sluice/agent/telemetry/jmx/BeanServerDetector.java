package sluice.agent.telemetry.jmx;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Notices that the JVM has an MBean server, without touching JMX. Making the first one would settle
 * the server's builder and the log manager, which a host may want to name later. One thread asks.
 */
public final class BeanServerDetector implements ClassFileTransformer {
  /**
   * Classes that show that a server exists. They load one after the other, so the second is seen
   * even if the first was loading as detection began.
   */
  private static final List<String> SIGNS =
      Arrays.asList(
          "com/sun/jmx/mbeanserver/JmxMBeanServer",
          "com/sun/jmx/interceptor/DefaultMBeanServerInterceptor");

  private final Instrumentation instrumentation;
  private final Runnable onceSeen;
  private volatile boolean seen;
  private boolean begun;

  /** The action runs inside the loading of a class, so it must neither block nor load another. */
  public BeanServerDetector(Instrumentation instrumentation, Runnable onceSeen) {
    this.instrumentation = instrumentation;
    this.onceSeen = onceSeen;
  }

  /** Whether the JVM has an MBean server. If not, the action runs once it has. */
  public boolean hasServer() {
    if (!begun) {
      begun = true;
      instrumentation.addTransformer(this);
      for (Class<?> loaded : instrumentation.getInitiatedClasses(null)) {
        if (loaded.getName().startsWith("com.sun.jmx.")
            && SIGNS.contains(loaded.getName().replace('.', '/'))) {
          seen = true;
        }
      }
    }
    return seen;
  }

  public void end() {
    instrumentation.removeTransformer(this);
  }

  @Override
  public byte @Nullable [] transform(
      @Nullable ClassLoader loader,
      @Nullable String name,
      @Nullable Class<?> redefined,
      @Nullable ProtectionDomain domain,
      byte[] bytes) {
    if (loader == null && SIGNS.contains(name)) {
      seen = true;
      onceSeen.run();
    }
    return null;
  }
}
