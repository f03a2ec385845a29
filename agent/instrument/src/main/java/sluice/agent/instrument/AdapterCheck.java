package sluice.agent.instrument;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import sluice.agent.instrument.ClassIndex.Declarations;

/**
 * Checks, before anything is woven, that a broker has all that Sluice's adapter for it needs: a
 * place for each hook, and each class, method and field that the adapter's class files refer to.
 *
 * <p>The JVM would find a missing one only when the code first runs, with messages already under
 * way.
 */
final class AdapterCheck {
  // Tags in a class file's constant pool.
  private static final int CLASS = 7;
  private static final int FIELD = 9;
  private static final int METHOD = 10;
  private static final int INTERFACE_METHOD = 11;

  /** The one class of an adapter that is found by its name, and that no hook leads to. */
  private static final String FLEET_ADAPTER = "fleet/FleetAdapter";

  /** The adapter's classes that were checked. */
  final Set<String> adapterClasses = new HashSet<>();

  /** The broker's members that those classes reach by reflection. */
  final List<NamedMember> namedMembers = new ArrayList<>();

  /** What does not fit. Each is a clause such as "it has no Queue.getRingSize()". */
  final Set<String> mismatches = new LinkedHashSet<>();

  private final ClassIndex classes;
  private final String adapter;
  private final Deque<String> unchecked = new ArrayDeque<>();

  /** The package of each optional class that is absent, as when a module is not installed. */
  private final List<String> absentPackages = new ArrayList<>();

  AdapterCheck(BrokerInstrumentation provider, ClassLoader host) {
    classes = new ClassIndex(host);
    adapter = provider.adapterPackage().replace('.', '/') + "/";
    Map<String, List<Hook>> byClass = new LinkedHashMap<>();
    for (Hook hook : provider.hooks()) {
      byClass.computeIfAbsent(hook.type, type -> new ArrayList<>()).add(hook);
    }
    provider.optionalModules().forEach(this::allowToBeAbsent);
    byClass.forEach(this::checkHooks);
    if (classes.file(adapter + FLEET_ADAPTER) != null) {
      checkClass(adapter + FLEET_ADAPTER);
    }
    while (!unchecked.isEmpty()) {
      checkAdapterClass(unchecked.remove());
    }
    namedMembers.addAll(NamedMember.listedIn(adapter));
    namedMembers.forEach(this::checkNamed);
  }

  private void allowToBeAbsent(String type) {
    if (classes.file(type) == null) {
      absentPackages.add(type.substring(0, type.lastIndexOf('/') + 1));
    }
  }

  private void checkHooks(String type, List<Hook> hooks) {
    ClassReader file = classes.file(type);
    if (file != null) {
      try {
        HookWeaver.weave(file, hooks, this::checkHandler);
      } catch (IllegalArgumentException noPlace) {
        mismatches.add(String.valueOf(noPlace.getMessage()));
      }
    } else if (hooks.get(0).has(Hook.Trait.OPTIONAL_CLASS)) {
      allowToBeAbsent(type);
    } else {
      mismatches.add("it has no class " + type);
    }
  }

  /**
   * Checks that the handler accepts what the call site passes. A hook names its method by the first
   * parameters only, so the rest may have changed.
   */
  private void checkHandler(Hook hook, String site) {
    int dot = hook.handler.lastIndexOf('.');
    String type = adapter + hook.handler.substring(0, dot).replace('.', '/');
    String name = hook.handler.substring(dot + 1);
    checkClass(type);
    for (Declarations owner : classes.hierarchyOf(type).values()) {
      for (String key : owner.members.keySet()) {
        if (key.startsWith(name + "(") && accepts(key.substring(name.length()), site)) {
          return;
        }
      }
    }
    mismatches.add("it has other parameters for " + hook);
  }

  private boolean accepts(String handler, String site) {
    Type[] taken = Type.getArgumentTypes(handler);
    Type[] given = Type.getArgumentTypes(site);
    boolean fits =
        taken.length == given.length
            && classes.isAssignable(Type.getReturnType(site), Type.getReturnType(handler));
    for (int i = 0; fits && i < taken.length; i++) {
      fits = classes.isAssignable(taken[i], given[i]);
    }
    return fits;
  }

  private void checkAdapterClass(String type) {
    ClassReader file = classes.file(type);
    if (file == null) {
      mismatches.add("its adapter has no class " + type);
      return;
    }
    char[] buffer = new char[file.getMaxStringLength()];
    for (int index = 1; index < file.getItemCount(); index++) {
      int at = file.getItem(index); // 0 for the second half of a long or a double.
      int tag = at == 0 ? 0 : file.readByte(at - 1);
      if (tag == CLASS) {
        String used = file.readUTF8(at, buffer);
        checkClass(used);
        if (used.equals(NamedMember.MEMBERS)) {
          namedMembers.addAll(NamedMember.usedBy(file));
        }
      } else if (tag == FIELD || tag == METHOD || tag == INTERFACE_METHOD) {
        String owner = file.readClass(at, buffer);
        if (isOfHost(owner) || (owner.startsWith(adapter) && extendsHost(owner))) {
          int nameAndType = file.getItem(file.readUnsignedShort(at + 2));
          checkMember(
              tag,
              owner,
              file.readUTF8(nameAndType, buffer),
              file.readUTF8(nameAndType + 2, buffer));
        }
      }
    }
    if ((file.getAccess() & Opcodes.ACC_ABSTRACT) == 0 && extendsHost(type)) {
      checkImplemented(type);
    }
  }

  private void checkClass(String type) {
    if (type.startsWith(adapter)) {
      if (adapterClasses.add(type)) {
        unchecked.add(type);
      }
    } else if (isOfHost(type) && classes.file(type) == null && !isInAbsentPackage(type)) {
      mismatches.add("it has no class " + type);
    }
  }

  private void checkMember(int tag, String owner, String name, String descriptor) {
    Declarations declared = classes.find(owner);
    if (declared == null) {
      return; // The missing class is reported by checkClass.
    }
    boolean isInterface = (declared.access & Opcodes.ACC_INTERFACE) != 0;
    if ((tag != FIELD && isInterface != (tag == INTERFACE_METHOD))
        || !classes.has(owner, ClassIndex.key(name, descriptor))) {
      mismatches.add("it has no " + inWords(owner, ClassIndex.key(name, descriptor)));
    }
  }

  /**
   * Checks that no abstract method is left. A later version of the broker may have added a method
   * to an interface that the adapter implements.
   */
  private void checkImplemented(String type) {
    Map<String, String> missing = new LinkedHashMap<>();
    Set<String> implemented = new HashSet<>();
    for (Map.Entry<String, Declarations> owner : classes.hierarchyOf(type).entrySet()) {
      for (Map.Entry<String, Integer> member : owner.getValue().members.entrySet()) {
        if ((member.getValue() & Opcodes.ACC_ABSTRACT) == 0) {
          implemented.add(member.getKey());
        } else {
          missing.put(member.getKey(), owner.getKey());
        }
      }
    }
    missing.keySet().removeAll(implemented);
    missing.forEach((key, owner) -> mismatches.add("it has a new " + inWords(owner, key)));
  }

  private void checkNamed(NamedMember member) {
    if (classes.file(member.owner) == null
        ? !member.ownerIsOptional && !isInAbsentPackage(member.owner)
        : !classes.hasStartingWith(member.owner, member.start)) {
      mismatches.add("it has no " + inWords(member.owner, member.name()));
    }
  }

  private boolean extendsHost(String type) {
    ClassReader file = type.startsWith(adapter) ? classes.file(type) : null;
    if (file == null) {
      return isOfHost(type);
    }
    for (String parent : file.getInterfaces()) {
      if (extendsHost(parent)) {
        return true;
      }
    }
    return extendsHost(file.getSuperName());
  }

  private boolean isInAbsentPackage(String type) {
    return absentPackages.stream().anyMatch(type::startsWith);
  }

  private static boolean isOfHost(String type) {
    return !type.startsWith("java/")
        && !type.startsWith("javax/")
        && !type.startsWith("sluice/")
        && !type.startsWith("[");
  }

  /** Formats a member for a message, such as {@code Queue.addTail(MessageReference)}. */
  private static String inWords(String owner, String key) {
    String member = key.replaceFirst(":.*", "");
    int open = member.indexOf('(');
    if (open >= 0) {
      List<String> parameters = new ArrayList<>();
      for (Type parameter : Type.getArgumentTypes(member.substring(open))) {
        parameters.add(parameter.getClassName().replaceFirst(".*\\.", ""));
      }
      member = member.substring(0, open + 1) + String.join(", ", parameters) + ")";
    }
    return owner.substring(owner.lastIndexOf('/') + 1) + "." + member;
  }
}
