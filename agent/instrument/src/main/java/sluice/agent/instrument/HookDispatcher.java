package sluice.agent.instrument;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.CallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The template of the one class that woven code calls to reach Sluice. It is defined in {@code
 * java.lang}, which every class loader can see, so it may use nothing but the JDK.
 */
public final class HookDispatcher {
  /** Takes {caller, call type, link arguments} and returns the call site. */
  public static volatile @Nullable Function<Object[], CallSite> linker;

  // The targets of the four methods below that serve JMS calls.
  public static volatile @Nullable MethodHandle takes;
  public static volatile @Nullable MethodHandle call;
  public static volatile @Nullable MethodHandle deliver;
  public static volatile @Nullable MethodHandle intercepts;

  private HookDispatcher() {}

  /** Called at the start of a hooked JMS method: whether Sluice makes the call instead. */
  public static boolean takes(Object self, int site, String declarer) throws Throwable {
    return (boolean) requireNonNull(takes).invokeExact(self, site, declarer);
  }

  /**
   * Makes a JMS call through Sluice. The arguments of every hooked JMS method fit these parameters.
   */
  public static Object call(
      Object self,
      int site,
      Object destination,
      Object payload,
      int mode,
      int priority,
      long millis,
      Object listener)
      throws Throwable {
    return (Object)
        requireNonNull(call)
            .invokeExact(self, site, destination, payload, mode, priority, millis, listener);
  }

  /** Replaces a call of {@code onMessage}. */
  public static void deliver(Object listener, Object message, Object from, int site)
      throws Throwable {
    requireNonNull(deliver).invokeExact(listener, message, from, site);
  }

  /** Called at the start of a resource adapter's method: whether Sluice has dealt with the call. */
  public static boolean intercepts(Object self, int site, Object first, Object second, Object third)
      throws Throwable {
    return (boolean) requireNonNull(intercepts).invokeExact(self, site, first, second, third);
  }

  /** The bootstrap method of every hook in a broker. It runs once for each call site. */
  public static CallSite link(
      MethodHandles.Lookup caller, String name, MethodType type, Object... arguments) {
    return requireNonNull(linker).apply(new Object[] {caller.lookupClass(), type, arguments});
  }
}
