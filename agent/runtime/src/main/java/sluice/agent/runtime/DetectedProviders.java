package sluice.agent.runtime;

import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the broker and the JMS client found in this JVM, for use by a fleet. It holds both
 * weakly.
 */
public final class DetectedProviders {
  /**
   * A broker or client object, with a class of Sluice's or of the host's that leads to its class
   * loader.
   */
  public static final class Host {
    private final WeakReference<Object> instance;
    private final WeakReference<Class<?>> type;

    private Host(Object instance, Class<?> type) {
      this.instance = new WeakReference<>(instance);
      this.type = new WeakReference<>(type);
    }

    public @Nullable Object instance() {
      return instance.get();
    }

    public @Nullable Class<?> type() {
      return type.get();
    }
  }

  private final ThreadLocal<@Nullable Boolean> own = new ThreadLocal<>();
  private volatile boolean anyOwn;
  private volatile @Nullable Host broker;
  private volatile @Nullable Host client;

  /**
   * Records a starting broker, in place of any earlier one. {@code ofAdapter} is a class of the
   * adapter's top package.
   */
  public void brokerStarts(Object instance, Class<?> ofAdapter) {
    broker = new Host(instance, ofAdapter);
  }

  /** As {@link #brokerStarts}, unless a broker is known. For an attach, which misses the start. */
  public void brokerSeen(Object instance, Class<?> ofAdapter) {
    Host known = broker;
    if (known == null || known.instance() == null) {
      brokerStarts(instance, ofAdapter);
    }
  }

  /** Records a JMS client, given any JMS object of the application's. */
  public void clientSeen(Object instance) {
    client = new Host(instance, instance.getClass());
  }

  public @Nullable Host broker() {
    return broker;
  }

  public @Nullable Host client() {
    return client;
  }

  /** Marks this thread's JMS calls as Sluice's own, so that they skip the gates. */
  public void markThreadAsOwn() {
    anyOwn = true;
    own.set(true);
  }

  public boolean isOwnThread() {
    return anyOwn && own.get() != null;
  }
}
