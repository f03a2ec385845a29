package sluice.agent.weave;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.CallSite;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The template of the one class that woven code refers to. It is defined in {@code java.lang},
 * which every class loader can see, so it may use nothing but the JDK.
 */
public final class Bridge {
  /** Takes {caller, call type, link arguments} and returns the call site. */
  public static volatile @Nullable Function<Object[], CallSite> linker;

  private Bridge() {}

  /** The bootstrap method of every hook. It runs once for each. */
  public static CallSite link(
      MethodHandles.Lookup caller, String name, MethodType type, Object... arguments) {
    return requireNonNull(linker).apply(new Object[] {caller.lookupClass(), type, arguments});
  }
}
