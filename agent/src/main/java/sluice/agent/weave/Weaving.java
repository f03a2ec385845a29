package sluice.agent.weave;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Log;

/** Hooks a provider's classes as they load: all of them, or if any does not fit, none. */
public final class Weaving implements ClassFileTransformer {
  private final Instrumentation instrumentation;
  private final Map<String, Provider> providersByClass = new HashMap<>();

  /** For each host loader, whether each provider in it has every place that its hooks need. */
  private final Map<ClassLoader, Map<Provider, Boolean>> fits = new WeakHashMap<>();

  private boolean bridged;

  public Weaving(Instrumentation instrumentation, List<Provider> providers) {
    this.instrumentation = instrumentation;
    for (Provider provider : providers) {
      for (Hook hook : provider.hooks()) {
        providersByClass.put(hook.type, provider);
      }
    }
  }

  @Override
  public byte @Nullable [] transform(
      @Nullable ClassLoader loader,
      String name,
      @Nullable Class<?> redefined,
      @Nullable ProtectionDomain domain,
      byte[] bytes) {
    Provider provider = providersByClass.get(name);
    if (provider == null || loader == null || !fits(provider, loader)) {
      return null;
    }
    installBridge();
    return HookWeaver.weave(bytes, hooksOf(provider, name));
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
    try {
      for (Map.Entry<String, Provider> hooked : providersByClass.entrySet()) {
        List<Hook> hooks = hooksOf(provider, hooked.getKey());
        if (!hooks.isEmpty()
            && (!hooks.get(0).has(Hook.Trait.OPTIONAL_CLASS) || has(loader, hooked.getKey()))) {
          HookWeaver.weave(ClassBytes.read(loader, hooked.getKey()), hooks);
        }
      }
      return true;
    } catch (IOException | RuntimeException mismatch) {
      String name = provider.describe(loader);
      Log.once(name, name + " is not supported and runs unmanaged: " + mismatch.getMessage());
      return false;
    }
  }

  private static boolean has(ClassLoader loader, String type) {
    return loader.getResource(type + ".class") != null;
  }

  private synchronized void installBridge() {
    try {
      if (!bridged) {
        BridgeInstaller.install(instrumentation, new Linker(providersByClass));
        bridged = true;
      }
    } catch (IOException | ReflectiveOperationException e) {
      throw new IllegalStateException("cannot define the bridge: " + e, e);
    }
  }

  private static List<Hook> hooksOf(Provider provider, String type) {
    List<Hook> hooks = new ArrayList<>(provider.hooks());
    hooks.removeIf(hook -> !hook.type.equals(type));
    return hooks;
  }
}
