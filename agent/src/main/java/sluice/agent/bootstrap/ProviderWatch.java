package sluice.agent.bootstrap;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import org.jspecify.annotations.Nullable;

/** Sees every class load, and loads the rest of Sluice only once a provider's class appears. */
final class ProviderWatch implements ClassFileTransformer {
  private static final String PROVIDERS = "org/apache/activemq/";

  private final ClassLoader isolated;
  private final Instrumentation instrumentation;
  private final AgentOptions options;
  private @Nullable ClassFileTransformer weaving;
  private volatile boolean failed;

  ProviderWatch(ClassLoader isolated, Instrumentation instrumentation, AgentOptions options) {
    this.isolated = isolated;
    this.instrumentation = instrumentation;
    this.options = options;
  }

  @Override
  public byte @Nullable [] transform(
      @Nullable ClassLoader loader,
      @Nullable String name,
      @Nullable Class<?> redefined,
      @Nullable ProtectionDomain domain,
      byte[] bytes) {
    if (name == null || !name.startsWith(PROVIDERS) || failed) {
      return null;
    }
    try {
      return weaving().transform(loader, name, redefined, domain, bytes);
    } catch (Throwable fault) {
      failed = true;
      System.err.println("[sluice] could not hook " + name + ", so traffic is unmanaged: " + fault);
      return null;
    }
  }

  private synchronized ClassFileTransformer weaving() throws ReflectiveOperationException {
    if (weaving == null) {
      weaving =
          (ClassFileTransformer)
              isolated
                  .loadClass("sluice.agent.Wiring")
                  .getMethod("transformer", Instrumentation.class, AgentOptions.class)
                  .invoke(null, instrumentation, options);
    }
    return weaving;
  }
}
