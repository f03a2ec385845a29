package sluice.agent.instrument.check;

import static java.util.Collections.emptyList;
import static java.util.Collections.emptyMap;
import static java.util.stream.Collectors.groupingBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import net.bytebuddy.description.ByteCodeElement;
import net.bytebuddy.description.type.TypeDescription;
import net.bytebuddy.dynamic.ClassFileLocator;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.pool.TypePool;
import net.bytebuddy.utility.AsmClassReader;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ClassBytes;
import sluice.agent.instrument.Hook;

/**
 * Describes the classes of a broker and of its adapter from their class files. It loads none of
 * them, since that would miss the chance to hook a class as it loads. Names are internal names.
 */
public final class HostTypes implements ClassFileLocator {
  private final ClassLoader host;
  private final Map<String, byte @Nullable []> files = new HashMap<>();
  private final Map<String, Map<String, List<ByteCodeElement>>> members = new HashMap<>();
  private final TypePool pool =
      new TypePool.Default.WithLazyResolution(
          new TypePool.CacheProvider.Simple(),
          this,
          TypePool.Default.ReaderMode.FAST,
          AsmClassReader.Factory.Default.ASM_ONLY);

  public HostTypes(ClassLoader host) {
    this.host = host;
  }

  /** Null if there is no such class. */
  @Nullable ClassReader file(String name) {
    byte[] bytes = bytesOf(name);
    return bytes == null ? null : new ClassReader(bytes);
  }

  boolean exists(String name) {
    return bytesOf(name) != null;
  }

  /** Null if there is no such class. */
  @Nullable TypeDescription find(String name) {
    String binaryName = name.replace('/', '.');
    if (!name.startsWith("java/")) {
      return exists(name) ? pool.describe(binaryName).resolve() : null;
    }
    try {
      // By reflection, since the JDK's class files can be newer than Byte Buddy knows.
      return TypeDescription.ForLoadedType.of(Class.forName(binaryName, false, null));
    } catch (ClassNotFoundException absent) {
      return null;
    }
  }

  /** The class and all that it extends or implements, less any that is absent. */
  Set<TypeDescription> hierarchyOf(String name) {
    Set<TypeDescription> hierarchy = new LinkedHashSet<>();
    TypeDescription type = find(name);
    if (type != null) {
      hierarchy.add(type);
      parentsOf(name).forEach(parent -> hierarchy.addAll(hierarchyOf(parent)));
    }
    return hierarchy;
  }

  /** Whether the class declares or inherits a field or method of that name that passes the test. */
  public boolean has(String name, String member, Predicate<ByteCodeElement> test) {
    for (ByteCodeElement declared : declared(name, member)) {
      if (test.test(declared)) {
        return true;
      }
    }
    return !member.equals("<init>")
        && parentsOf(name).stream().anyMatch(parent -> has(parent, member, test));
  }

  /** The fields and methods of that name that the class itself declares. */
  List<ByteCodeElement> declared(String name, String member) {
    return membersOf(name).getOrDefault(member, emptyList());
  }

  private Map<String, List<ByteCodeElement>> membersOf(String name) {
    return members.computeIfAbsent(
        name,
        key -> {
          TypeDescription type = find(name);
          return type == null
              ? emptyMap()
              : Stream.<ByteCodeElement>concat(
                      type.getDeclaredFields().stream(), type.getDeclaredMethods().stream())
                  .collect(groupingBy(ByteCodeElement::getInternalName));
        });
  }

  private List<String> parentsOf(String name) {
    List<String> parents = new ArrayList<>();
    TypeDescription type = find(name);
    if (type != null) {
      TypeDescription.Generic superclass = type.getSuperClass();
      if (superclass != null) {
        parents.add(superclass.asErasure().getInternalName());
      }
      type.getInterfaces().asErasures().forEach(parent -> parents.add(parent.getInternalName()));
    }
    return parents;
  }

  @Override
  public Resolution locate(String binaryName) {
    byte[] bytes = bytesOf(binaryName.replace('.', '/'));
    return bytes == null ? new Resolution.Illegal(binaryName) : new Resolution.Explicit(bytes);
  }

  @Override
  public void close() {}

  private byte @Nullable [] bytesOf(String name) {
    if (!files.containsKey(name)) {
      ClassLoader loader = name.startsWith("sluice/") ? Hook.class.getClassLoader() : host;
      try {
        files.put(name, ClassBytes.read(loader, name));
      } catch (IOException absent) {
        files.put(name, null);
      }
    }
    return files.get(name);
  }
}
