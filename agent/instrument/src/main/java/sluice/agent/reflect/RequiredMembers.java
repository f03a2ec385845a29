package sluice.agent.reflect;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reaches non-public fields and methods of a host's classes by reflection. A missing one means a
 * version that Sluice does not support.
 *
 * <p>Before a broker is hooked, it is checked for each member that its adapter passes to {@link
 * #field}, {@link #method} or {@link #handle} with a class literal. Where the class cannot be a
 * literal, write the member's full name as one constant: {@code org.acme.Queue#size} for a field,
 * and {@code org.acme.Queue#wake()} for a method. A leading {@code ?} means that some installations
 * or versions lack the class. For a member that only some versions have, use {@link #fieldOrNull},
 * {@link #methodOrNull}, {@link #handleOrNull} or {@link OptionalMembers}.
 */
public final class RequiredMembers {
  private RequiredMembers() {}

  /** A field of the class or of a superclass. */
  public static Field field(Class<?> type, String name) {
    return required(fieldOrNull(type, shortened(name)), type, name);
  }

  public static @Nullable Field fieldOrNull(Class<?> type, String name) {
    for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
      for (Field field : owner.getDeclaredFields()) {
        if (field.getName().equals(name)) {
          field.setAccessible(true);
          return field;
        }
      }
    }
    return null;
  }

  /** The only method of that name in the class, or else in a superclass. */
  public static Method method(Class<?> type, String name) {
    return required(methodOrNull(type, shortened(name)), type, name);
  }

  public static @Nullable Method methodOrNull(Class<?> type, String name) {
    for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
      for (Method method : owner.getDeclaredMethods()) {
        if (method.getName().equals(name) && !method.isBridge()) {
          method.setAccessible(true);
          return method;
        }
      }
    }
    return null;
  }

  /** For a method that is overloaded, or whose exceptions must reach the host as they are. */
  public static MethodHandle handle(Class<?> type, String name, Class<?>... parameters) {
    return required(handleOrNull(type, name, parameters), type, name);
  }

  public static @Nullable MethodHandle handleOrNull(
      Class<?> type, String name, Class<?>... parameters) {
    try {
      Method method = type.getDeclaredMethod(name, parameters);
      method.setAccessible(true);
      return MethodHandles.lookup().unreflect(method);
    } catch (ReflectiveOperationException missing) {
      return null;
    }
  }

  public static boolean has(Class<?> type, String field) {
    return Stream.of(type.getDeclaredFields()).anyMatch(each -> each.getName().equals(field));
  }

  public static @Nullable Object readOrNull(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw new LinkageError(field.toString(), e);
    }
  }

  public static Object read(Field field, Object owner) {
    return requireNonNull(readOrNull(field, owner));
  }

  /** Follows a path of fields. For what is seldom needed, since it looks each one up. */
  public static Object read(Object owner, String... path) {
    Object value = owner;
    for (String name : path) {
      value = read(field(value.getClass(), name), value);
    }
    return value;
  }

  public static void write(Field field, Object owner, Object value) {
    try {
      field.set(owner, value);
    } catch (IllegalAccessException e) {
      throw new LinkageError(field.toString(), e);
    }
  }

  /** Adds one to a counter, whichever type it has in this version. */
  public static void increment(Object owner, String name) {
    Field field = field(owner.getClass(), name);
    Object value = read(field, owner);
    if (value instanceof AtomicInteger) {
      ((AtomicInteger) value).incrementAndGet();
    } else if (value instanceof Integer) {
      write(field, owner, (Integer) value + 1);
    } else {
      write(field, owner, (Long) value + 1);
    }
  }

  public static @Nullable Object call(Method method, Object owner, Object... arguments) {
    try {
      return method.invoke(owner, arguments);
    } catch (IllegalAccessException e) {
      throw new LinkageError(method.toString(), e);
    } catch (InvocationTargetException e) {
      throw new IllegalStateException(e.getCause());
    }
  }

  private static String shortened(String name) {
    return name.substring(name.indexOf('#') + 1, name.length() - (name.endsWith("()") ? 2 : 0));
  }

  private static <T> T required(@Nullable T member, Class<?> type, String name) {
    if (member == null) {
      throw unsupported(type, name);
    }
    return member;
  }

  private static LinkageError unsupported(Class<?> type, String name) {
    return new LinkageError(
        "this broker version is not supported: "
            + type.getSimpleName()
            + " has no "
            + shortened(name));
  }
}
