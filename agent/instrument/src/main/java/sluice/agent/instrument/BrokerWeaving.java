package sluice.agent.instrument;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import sluice.spi.BrokerFeature;
import sluice.spi.QosRuntime;
import sluice.spi.host.Log;

/** Hooks a broker's classes as they load: all of them, or if any does not fit, none. */
public final class BrokerWeaving {
  private static final int MISMATCHES_NAMED = 5;

  /** The rest of the agent, as weaving needs it. */
  public interface Core {
    Log log();

    /** What adapters get. Not asked for until a hook runs. */
    QosRuntime qosRuntime();

    /** Hears that the check of a broker begins, which takes a few tenths of a second. */
    void checking();

    /** Notes that a broker has passed its check, and which features it lacks. */
    void hooked(String broker, Set<BrokerFeature> unsupported);

    /** Lets all traffic pass until the JVM ends. Does not block. */
    void disable();
  }

  private final Core core;
  private final DispatcherInstaller dispatcher;
  private final Map<String, BrokerInstrumentation> providersByClass = new HashMap<>();

  /** For each host loader, the check of each provider in it; empty where it has only a client. */
  private final Map<ClassLoader, Map<BrokerInstrumentation, Optional<CheckResult>>> checks =
      new WeakHashMap<>();

  private boolean connected;

  public BrokerWeaving(
      DispatcherInstaller dispatcher, List<BrokerInstrumentation> providers, Core core) {
    this.core = core;
    this.dispatcher = dispatcher;
    for (BrokerInstrumentation provider : providers) {
      for (Hook hook : provider.hooks()) {
        providersByClass.put(hook.type, provider);
      }
    }
  }

  public boolean hooks(String name) {
    return providersByClass.containsKey(name);
  }

  /** Returns the class with its hooks, or null if it stays as it is. */
  public byte @Nullable [] weave(ClassLoader loader, String name, byte[] bytes) {
    BrokerInstrumentation provider = providersByClass.get(name);
    CheckResult check = provider == null ? null : checkOf(provider, loader).orElse(null);
    if (provider == null || check == null || !check.mismatches.isEmpty()) {
      return null;
    }
    try {
      connectLinker();
      return HookWeaver.weave(bytes, hooksOf(provider, name, check.release));
    } catch (Throwable fault) {
      // Another agent may have changed the class, so that it differs from its file.
      MissingHooks.report(core, "could not hook " + name, fault);
      return null;
    }
  }

  /**
   * Checks the broker in that loader, once. No lock is held while class files are read, since a
   * host's loader may take its own.
   */
  private Optional<CheckResult> checkOf(BrokerInstrumentation provider, ClassLoader loader) {
    Map<BrokerInstrumentation, Optional<CheckResult>> known;
    synchronized (checks) {
      known = checks.computeIfAbsent(loader, key -> new ConcurrentHashMap<>());
    }
    Optional<CheckResult> check = known.get(provider);
    if (check == null) {
      check =
          has(loader, provider.hooks().get(0).type)
              ? Optional.of(check(provider, loader))
              : Optional.empty();
      check.ifPresent(result -> report(provider, loader, result));
      known.put(provider, check);
    }
    return check;
  }

  private CheckResult check(BrokerInstrumentation provider, ClassLoader loader) {
    core.checking();
    return DisposableCheck.run(provider, loader);
  }

  private void report(BrokerInstrumentation provider, ClassLoader loader, CheckResult check) {
    String name = provider.describe(loader);
    List<String> mismatches = check.mismatches;
    if (mismatches.isEmpty()) {
      core.hooked(name, provider.unsupported(loader));
      for (String limitation : provider.limitations(check.release)) {
        core.log().leftAlone(limitation, "on " + name + ", " + limitation);
      }
      return;
    }
    int named = Math.min(mismatches.size(), MISMATCHES_NAMED);
    core.log()
        .unmanaged(
            name,
            name
                + " is not supported and runs unmanaged: "
                + String.join("; ", mismatches.subList(0, named))
                + (named < mismatches.size()
                    ? "; and " + (mismatches.size() - named) + " more"
                    : ""));
  }

  private Backports backportsOf(BrokerInstrumentation provider, ClassLoader loader) {
    return checkOf(provider, loader).map(check -> check.backports).orElseGet(Backports::new);
  }

  private static boolean has(ClassLoader loader, String type) {
    return loader.getResource(type + ".class") != null;
  }

  private synchronized void connectLinker() {
    if (!connected) {
      dispatcher.connect("linker", new HookLinker(providersByClass, this::backportsOf, core));
      connected = true;
    }
  }

  private static List<Hook> hooksOf(
      BrokerInstrumentation provider, String type, BrokerRelease release) {
    List<Hook> hooks = new ArrayList<>(provider.hooks());
    hooks.removeIf(hook -> !hook.type.equals(type) || !hook.isFor(release));
    return hooks;
  }
}
