package sluice.agent.instrument;

import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.FieldVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/**
 * An index of the supertypes and members of classes, read from their class files. It loads no class
 * of the broker's, since that would miss the chance to hook the class as it loads.
 */
final class ClassIndex {
  /** What one class declares. */
  static final class Declarations {
    int access;

    /** The superclass first, then the interfaces. */
    final List<String> parents = new ArrayList<>();

    /** Access flags by {@link #key}. */
    final Map<String, Integer> members = new HashMap<>();
  }

  private final ClassLoader host;
  private final Map<String, @Nullable ClassReader> files = new HashMap<>();
  private final Map<String, @Nullable Declarations> declared = new HashMap<>();
  private final Map<String, Map<String, Declarations>> hierarchies = new HashMap<>();

  ClassIndex(ClassLoader host) {
    this.host = host;
  }

  /**
   * The key of a member: {@code name(parameters)result} for a method, and {@code name:type} for a
   * field.
   */
  static String key(String name, String descriptor) {
    return descriptor.startsWith("(") ? name + descriptor : name + ":" + descriptor;
  }

  /** Null if there is no such class. */
  @Nullable ClassReader file(String type) {
    if (!files.containsKey(type)) {
      ClassLoader loader = type.startsWith("sluice/") ? ClassIndex.class.getClassLoader() : host;
      try {
        files.put(type, new ClassReader(ClassBytes.read(loader, type)));
      } catch (IOException absent) {
        files.put(type, null);
      }
    }
    return files.get(type);
  }

  /** Null if there is no such class. */
  @Nullable Declarations find(String type) {
    if (!declared.containsKey(type)) {
      declared.put(type, type.startsWith("java/") ? reflect(type) : parse(type));
    }
    return declared.get(type);
  }

  /** The class and all that it extends or implements, by name, with its superclasses first. */
  Map<String, Declarations> hierarchyOf(String type) {
    Map<String, Declarations> hierarchy = hierarchies.get(type);
    if (hierarchy == null) {
      hierarchy = new LinkedHashMap<>();
      Declarations own = find(type);
      if (own != null) {
        hierarchy.put(type, own);
        for (String parent : own.parents) {
          hierarchy.putAll(hierarchyOf(parent));
        }
      }
      hierarchies.put(type, hierarchy);
    }
    return hierarchy;
  }

  /** Whether the class declares or inherits the member with that {@link #key}. */
  boolean has(String type, String key) {
    Declarations own = find(type);
    if (own == null || own.members.containsKey(key)) {
      return own != null;
    }
    for (String parent : key.startsWith("<") ? Collections.<String>emptyList() : own.parents) {
      if (has(parent, key)) {
        return true;
      }
    }
    return false;
  }

  /** As {@link #has}, for any member of the class or a superclass whose key has that prefix. */
  boolean hasStartingWith(String type, String start) {
    Declarations own = find(type);
    if (own == null) {
      return false;
    }
    for (String key : own.members.keySet()) {
      if (key.startsWith(start)) {
        return true;
      }
    }
    return !own.parents.isEmpty() && hasStartingWith(own.parents.get(0), start);
  }

  boolean isAssignable(Type to, Type from) {
    return to.equals(from)
        || (to.getSort() == Type.OBJECT
            && from.getSort() >= Type.ARRAY
            && (to.getInternalName().equals("java/lang/Object")
                || hierarchyOf(from.getInternalName()).containsKey(to.getInternalName())));
  }

  private @Nullable Declarations parse(String type) {
    ClassReader file = file(type);
    if (file == null) {
      return null;
    }
    Declarations found = new Declarations();
    found.access = file.getAccess();
    found.parents.add(file.getSuperName());
    Collections.addAll(found.parents, file.getInterfaces());
    file.accept(
        new ClassVisitor(Opcodes.ASM9) {
          @Override
          public @Nullable FieldVisitor visitField(
              int access,
              String name,
              String descriptor,
              @Nullable String signature,
              @Nullable Object value) {
            found.members.put(key(name, descriptor), access);
            return null;
          }

          @Override
          public @Nullable MethodVisitor visitMethod(
              int access,
              String name,
              String descriptor,
              @Nullable String signature,
              String @Nullable [] exceptions) {
            found.members.put(key(name, descriptor), access);
            return null;
          }
        },
        ClassReader.SKIP_CODE | ClassReader.SKIP_DEBUG);
    return found;
  }

  /** Reads a class of the JDK by reflection, since its class file can be newer than ASM knows. */
  private static @Nullable Declarations reflect(String type) {
    Class<?> loaded;
    try {
      loaded = Class.forName(type.replace('/', '.'), false, null);
    } catch (ClassNotFoundException absent) {
      return null;
    }
    Declarations found = new Declarations();
    found.access = loaded.getModifiers();
    if (loaded.getSuperclass() != null) {
      found.parents.add(ClassBytes.nameOf(loaded.getSuperclass()));
    }
    for (Class<?> parent : loaded.getInterfaces()) {
      found.parents.add(ClassBytes.nameOf(parent));
    }
    for (Method method : loaded.getDeclaredMethods()) {
      if (!Modifier.isPrivate(method.getModifiers())) {
        found.members.put(
            key(method.getName(), Type.getMethodDescriptor(method)), method.getModifiers());
      }
    }
    return found;
  }
}
