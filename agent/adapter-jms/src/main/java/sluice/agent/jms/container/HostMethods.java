package sluice.agent.jms.container;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Calls a resource adapter's methods, public or not, by name and number of parameters. */
final class HostMethods {
  private static final ClassValue<Map<String, Method>> KNOWN =
      new ClassValue<Map<String, Method>>() {
        @Override
        protected Map<String, Method> computeValue(Class<?> type) {
          return new ConcurrentHashMap<>();
        }
      };

  private HostMethods() {}

  /** Finds it in the class or a superclass. One class is never asked for two of the same name. */
  static Method find(Class<?> type, String name, int parameters) {
    Map<String, Method> known = KNOWN.get(type);
    Method method = known.get(name);
    if (method == null) {
      method = search(type, name, parameters);
      known.put(name, method);
    }
    return method;
  }

  static @Nullable Object call(Object target, String name, @Nullable Object... arguments)
      throws ReflectiveOperationException {
    return find(target.getClass(), name, arguments.length).invoke(target, arguments);
  }

  /** Calls a hooked method past its hook, and throws what that throws. */
  static void callUnhooked(
      DeliveryScope scope, Method method, Object target, @Nullable Object... arguments)
      throws Throwable {
    scope.callee = target;
    try {
      method.invoke(target, arguments);
    } catch (InvocationTargetException thrown) {
      throw requireNonNull(thrown.getCause());
    } finally {
      scope.callee = null;
    }
  }

  private static Method search(Class<?> type, String name, int parameters) {
    for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
      for (Method method : owner.getDeclaredMethods()) {
        if (method.getName().equals(name)
            && method.getParameterCount() == parameters
            && !method.isBridge()) {
          method.setAccessible(true);
          return method;
        }
      }
    }
    throw new LinkageError(
        "this resource adapter is not supported: " + type.getName() + " has no " + name);
  }
}
