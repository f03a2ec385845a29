package sluice.agent.runtime;

import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/** The broker and the JMS client that this JVM has, for a fleet to find. It keeps neither alive. */
public final class DetectedProviders {
  /** One of them, with a class of Sluice's or of the host's that leads to its loader. */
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

  private static final ThreadLocal<@Nullable Boolean> OWN = new ThreadLocal<>();
  private static volatile boolean anyOwn;
  private static volatile @Nullable Host broker;
  private static volatile @Nullable Host client;

  private DetectedProviders() {}

  /** Takes a class of the adapter's top package. The latest broker counts. */
  public static void brokerStarts(Object instance, Class<?> ofAdapter) {
    broker = new Host(instance, ofAdapter);
  }

  /** The same after an attach, when the start was missed. */
  public static void brokerSeen(Object instance, Class<?> ofAdapter) {
    Host known = broker;
    if (known == null || known.instance() == null) {
      brokerStarts(instance, ofAdapter);
    }
  }

  /** Takes any JMS object of the application's. */
  public static void clientSeen(Object instance) {
    client = new Host(instance, instance.getClass());
  }

  public static @Nullable Host broker() {
    return broker;
  }

  public static @Nullable Host client() {
    return client;
  }

  /** This thread's JMS calls are Sluice's own, and pass no gate. */
  public static void markThreadAsOwn() {
    anyOwn = true;
    OWN.set(true);
  }

  public static boolean isOwnThread() {
    return anyOwn && OWN.get() != null;
  }
}
