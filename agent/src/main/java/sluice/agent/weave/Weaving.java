package sluice.agent.weave;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Log;

/** Hooks a broker's classes as they load: all of them, or if any does not fit, none. */
public final class Weaving {
  private static final int MISMATCHES_NAMED = 5;

  private final BridgeInstaller bridge;
  private final Map<String, Provider> providersByClass = new HashMap<>();

  /** For each host loader, whether each provider in it has all that its adapter needs. */
  private final Map<ClassLoader, Map<Provider, Boolean>> fits = new WeakHashMap<>();

  private boolean bridged;

  public Weaving(BridgeInstaller bridge, List<Provider> providers) {
    this.bridge = bridge;
    for (Provider provider : providers) {
      for (Hook hook : provider.hooks()) {
        providersByClass.put(hook.type, provider);
      }
    }
  }

  public boolean hooks(String name) {
    return providersByClass.containsKey(name);
  }

  /** Null if the class stays as it is. */
  public byte @Nullable [] weave(ClassLoader loader, String name, byte[] bytes) {
    Provider provider = providersByClass.get(name);
    if (provider == null || !fits(provider, loader)) {
      return null;
    }
    try {
      installBridge();
      return HookWeaver.weave(bytes, hooksOf(provider, name));
    } catch (Throwable fault) {
      // Another agent may have changed the class, so that it differs from its file.
      MissingHooks.report("could not hook " + name, fault);
      return null;
    }
  }

  /** No lock is held while reading, since a host's loader may take its own. */
  private boolean fits(Provider provider, ClassLoader loader) {
    Map<Provider, Boolean> known;
    synchronized (fits) {
      known = fits.computeIfAbsent(loader, key -> new ConcurrentHashMap<>());
    }
    Boolean fit = known.get(provider);
    if (fit == null) {
      fit = tryAll(provider, loader);
      known.put(provider, fit);
    }
    return fit;
  }

  private boolean tryAll(Provider provider, ClassLoader loader) {
    if (!has(loader, provider.hooks().get(0).type)) {
      return false; // Only the client's classes are here.
    }
    String name = provider.describe(loader);
    List<String> mismatches;
    try {
      mismatches = new ArrayList<>(new AdapterCheck(provider, loader).mismatches);
    } catch (RuntimeException unreadable) {
      mismatches = Collections.singletonList(Log.reasonOf(unreadable));
    }
    if (mismatches.isEmpty()) {
      Log.HEALTH.brokerHooked(name);
      return true;
    }
    int named = Math.min(mismatches.size(), MISMATCHES_NAMED);
    Log.unmanaged(
        name,
        name
            + " is not supported and runs unmanaged: "
            + String.join("; ", mismatches.subList(0, named))
            + (named < mismatches.size() ? "; and " + (mismatches.size() - named) + " more" : ""));
    return false;
  }

  private static boolean has(ClassLoader loader, String type) {
    return loader.getResource(type + ".class") != null;
  }

  private synchronized void installBridge() {
    if (!bridged) {
      bridge.connect("linker", new Linker(providersByClass));
      bridged = true;
    }
  }

  private static List<Hook> hooksOf(Provider provider, String type) {
    List<Hook> hooks = new ArrayList<>(provider.hooks());
    hooks.removeIf(hook -> !hook.type.equals(type));
    return hooks;
  }
}
