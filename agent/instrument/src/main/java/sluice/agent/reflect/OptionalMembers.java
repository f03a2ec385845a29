package sluice.agent.reflect;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads fields and methods by reflection from objects whose classes Sluice does not know. A member
 * that is absent or inaccessible reads as null.
 */
public final class OptionalMembers {
  private static final Object[] NO_ARGUMENTS = {};

  private static final ClassValue<Map<String, Optional<AccessibleObject>>> MEMBERS =
      new ClassValue<Map<String, Optional<AccessibleObject>>>() {
        @Override
        protected Map<String, Optional<AccessibleObject>> computeValue(Class<?> type) {
          return new ConcurrentHashMap<>();
        }
      };

  private static final ClassValue<List<Field>> REFERENCES =
      new ClassValue<List<Field>>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          List<Field> fields = new ArrayList<>();
          // Not the JDK's own, for which Java 9 to 15 would print a warning.
          for (Class<?> owner = type;
              owner != null && owner.getClassLoader() != null;
              owner = owner.getSuperclass()) {
            try {
              for (Field field : owner.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && !field.getType().isPrimitive()) {
                  field.setAccessible(true);
                  fields.add(field);
                }
              }
            } catch (RuntimeException | LinkageError outOfReach) {
              // Its superclass may still be accessible.
            }
          }
          return fields;
        }
      };

  private OptionalMembers() {}

  /**
   * Follows a path of fields, and of methods without arguments, which are written {@code name()}.
   */
  public static @Nullable Object read(Object start, String... path) {
    Object value = start;
    try {
      for (int i = 0; i < path.length && value != null; i++) {
        AccessibleObject member = member(value.getClass(), path[i]);
        value =
            member == null
                ? null
                : member instanceof Field
                    ? ((Field) member).get(value)
                    : ((Method) member).invoke(value, NO_ARGUMENTS);
      }
      return value;
    } catch (ReflectiveOperationException | RuntimeException refused) {
      return null;
    }
  }

  /** The objects that its fields refer to; for a dynamic proxy, those of its invocation handler. */
  public static List<Object> references(Object owner) {
    Object holder =
        Proxy.isProxyClass(owner.getClass()) ? Proxy.getInvocationHandler(owner) : owner;
    List<Object> values = new ArrayList<>();
    for (Field field : REFERENCES.get(holder.getClass())) {
      Object value = RequiredMembers.readOrNull(field, holder);
      if (value != null) {
        values.add(value);
      }
    }
    return values;
  }

  private static @Nullable AccessibleObject member(Class<?> type, String step) {
    Map<String, Optional<AccessibleObject>> known = MEMBERS.get(type);
    Optional<AccessibleObject> member = known.get(step);
    if (member == null) {
      member = find(type, step);
      known.put(step, member);
    }
    return member.orElse(null);
  }

  private static Optional<AccessibleObject> find(Class<?> type, String step) {
    for (Class<?> owner = type;
        owner != null && owner.getClassLoader() != null;
        owner = owner.getSuperclass()) {
      try {
        AccessibleObject member =
            step.endsWith("()")
                ? owner.getDeclaredMethod(step.replace("()", ""))
                : owner.getDeclaredField(step);
        member.setAccessible(true);
        return Optional.of(member);
      } catch (ReflectiveOperationException | RuntimeException | LinkageError notHere) {
        // A superclass may have it.
      }
    }
    return Optional.empty();
  }
}
