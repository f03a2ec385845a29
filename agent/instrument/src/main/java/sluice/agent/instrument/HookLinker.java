package sluice.agent.instrument;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Binds a hook's call site to its handler, the first time that the site runs. If that fails, the
 * site does what the broker's own code did, and all traffic passes from then on.
 *
 * <p>Only the call sites hold an adapter strongly, and they belong to the host's classes. So an
 * adapter lives exactly as long as its host loader.
 */
final class HookLinker implements Function<Object[], CallSite> {
  private final Map<String, BrokerInstrumentation> providersByClass;
  private final Map<ClassLoader, Map<BrokerInstrumentation, WeakReference<ClassLoader>>> adapters =
      new WeakHashMap<>();

  private final BiFunction<BrokerInstrumentation, ClassLoader, Backports> backports;
  private final BrokerWeaving.Core core;

  HookLinker(
      Map<String, BrokerInstrumentation> providersByClass,
      BiFunction<BrokerInstrumentation, ClassLoader, Backports> backports,
      BrokerWeaving.Core core) {
    this.backports = backports;
    this.core = core;
    this.providersByClass = providersByClass;
  }

  @Override
  public CallSite apply(Object[] request) {
    Class<?> caller = (Class<?>) request[0];
    MethodType type = (MethodType) request[1];
    Object[] arguments = (Object[]) request[2];
    try {
      return new ConstantCallSite(handler(caller, (String) arguments[0], type));
    } catch (Throwable fault) {
      MissingHooks.report(core, "could not link the hook " + arguments[0], fault);
      return new ConstantCallSite(
          fallback(type, arguments.length > 1 ? (MethodHandle) arguments[1] : null));
    }
  }

  /**
   * The call that the hook replaced. For a hook at a method's entry, a handle that does nothing and
   * returns false.
   */
  private static MethodHandle fallback(MethodType type, @Nullable MethodHandle replaced) {
    MethodHandle original =
        replaced != null ? replaced.asFixedArity() : MethodHandles.constant(boolean.class, false);
    int used = original.type().parameterCount();
    return MethodHandles.dropArguments(
            original, used, type.parameterList().subList(used, type.parameterCount()))
        .asType(type);
  }

  MethodHandle handler(Class<?> caller, String name, MethodType type)
      throws ReflectiveOperationException {
    BrokerInstrumentation provider =
        requireNonNull(providersByClass.get(caller.getName().replace('.', '/')));
    int dot = name.lastIndexOf('.');
    ClassLoader adapter = adapter(provider, caller.getClassLoader());
    // Both are initialized here, so that a failure to set them up cannot surface in the host's
    // code.
    Class.forName(provider.adapterPackage() + ".RuntimeAccess", true, adapter);
    Class<?> handlers =
        Class.forName(provider.adapterPackage() + "." + name.substring(0, dot), true, adapter);
    for (Method method : handlers.getMethods()) {
      if (method.getName().equals(name.substring(dot + 1)) && accepts(method, type)) {
        return MethodHandles.lookup().unreflect(method).asType(type);
      }
    }
    throw new NoSuchMethodException(name + type);
  }

  /** Whether the method fits the type without casts, which could fail at run time. */
  private static boolean accepts(Method method, MethodType type) {
    Class<?>[] parameters = method.getParameterTypes();
    boolean fits =
        parameters.length == type.parameterCount()
            && type.returnType().isAssignableFrom(method.getReturnType());
    for (int i = 0; fits && i < parameters.length; i++) {
      fits = parameters[i].isAssignableFrom(type.parameterType(i));
    }
    return fits;
  }

  private synchronized ClassLoader adapter(BrokerInstrumentation provider, ClassLoader host) {
    Map<BrokerInstrumentation, WeakReference<ClassLoader>> inHost =
        adapters.computeIfAbsent(host, key -> new HashMap<>());
    WeakReference<ClassLoader> known = inHost.get(provider);
    ClassLoader adapter = known == null ? null : known.get();
    if (adapter == null) {
      adapter =
          new AdapterLoader(
              provider.adapterPackage(), host, backports.apply(provider, host), core::qosRuntime);
      inHost.put(provider, new WeakReference<>(adapter));
    }
    return adapter;
  }
}
