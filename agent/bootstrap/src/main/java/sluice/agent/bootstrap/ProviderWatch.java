package sluice.agent.bootstrap;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import org.jspecify.annotations.Nullable;

/**
 * A class file transformer that loads the rest of Sluice only once a broker's class, or a class
 * that uses JMS, appears.
 */
public final class ProviderWatch implements ClassFileTransformer {
  private static final String ACTIVEMQ = "org/apache/activemq/";
  private static final String QPID_BROKER = "org/apache/qpid/server/";

  /** Open Liberty's resource adapter, which does not name JMS. */
  private static final String LIBERTY_ADAPTER = "com/ibm/ws/sib/ra/inbound/";

  public final Instrumentation instrumentation;
  final ClassLoader isolated;

  /** Null while this transformer is not installed. */
  private volatile @Nullable AgentOptions options;

  private volatile @Nullable ClassFileTransformer weaving;
  private volatile boolean failed;

  ProviderWatch(ClassLoader isolated, Instrumentation instrumentation) {
    this.isolated = isolated;
    this.instrumentation = instrumentation;
  }

  /**
   * Whether the class file names a type of {@code javax.jms} or {@code jakarta.jms}. False
   * positives are possible.
   */
  public static boolean mentionsJms(byte[] bytes) {
    // Every class is searched, so only each fifth byte is looked at: one of those is in any
    // "/jms/".
    for (int i = 5; i < bytes.length - 4; i += 5) {
      int letter = bytes[i];
      if (letter == '/'
          ? isJmsAt(bytes, i) || isJmsAt(bytes, i - 4)
          : isJmsAt(
              bytes, letter == 'j' ? i - 1 : letter == 'm' ? i - 2 : letter == 's' ? i - 3 : 0)) {
        return true;
      }
    }
    return false;
  }

  private static boolean isJmsAt(byte[] bytes, int at) {
    return bytes[at] == '/'
        && bytes[at + 1] == 'j'
        && bytes[at + 2] == 'm'
        && bytes[at + 3] == 's'
        && bytes[at + 4] == '/'
        && (bytes[at - 1] == 'x' || bytes[at - 1] == 'a');
  }

  public @Nullable AgentOptions options() {
    return options;
  }

  /** Starts to hook classes as they load. If it is installed already, only replaces the options. */
  public synchronized void install(AgentOptions given) {
    boolean installed = options != null;
    options = given;
    if (!installed) {
      instrumentation.addTransformer(this, true);
    }
  }

  public synchronized void uninstall() {
    instrumentation.removeTransformer(this);
    options = null;
  }

  @Override
  public byte @Nullable [] transform(
      @Nullable ClassLoader loader,
      @Nullable String name,
      @Nullable Class<?> redefined,
      @Nullable ProtectionDomain domain,
      byte[] bytes) {
    if (name == null
        || loader == null
        || loader == isolated
        || failed
        || !(name.startsWith(ACTIVEMQ)
            || name.startsWith(QPID_BROKER)
            || name.startsWith(LIBERTY_ADAPTER)
            || mentionsJms(bytes))) {
      return null;
    }
    try {
      ClassFileTransformer known = weaving;
      return (known != null ? known : weaving()).transform(loader, name, redefined, domain, bytes);
    } catch (Throwable fault) {
      failed = true;
      System.err.println("[sluice] could not hook " + name + ", so traffic is unmanaged: " + fault);
      return null;
    }
  }

  public synchronized ClassFileTransformer weaving() throws ReflectiveOperationException {
    ClassFileTransformer known = weaving;
    if (known == null) {
      known =
          (ClassFileTransformer)
              isolated
                  .loadClass("sluice.agent.Wiring")
                  .getConstructor(Instrumentation.class, AgentOptions.class)
                  .newInstance(instrumentation, options != null ? options : new AgentOptions(null));
      weaving = known;
    }
    return known;
  }
}
