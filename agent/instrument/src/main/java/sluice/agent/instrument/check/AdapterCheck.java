package sluice.agent.instrument.check;

import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import net.bytebuddy.description.ByteCodeElement;
import net.bytebuddy.description.method.MethodDescription;
import net.bytebuddy.description.type.TypeDescription;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.Handle;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import sluice.agent.instrument.Backports;
import sluice.agent.instrument.BrokerInstrumentation;
import sluice.agent.instrument.BrokerRelease;
import sluice.agent.instrument.Hook;
import sluice.agent.instrument.HookWeaver;

/**
 * Checks, before anything is woven, that a broker has all that Sluice's adapter for it needs: a
 * place for each hook, and each class, method and field that the adapter's class files refer to.
 *
 * <p>The JVM would find a missing one only when the code first runs, with messages already under
 * way.
 */
public final class AdapterCheck {
  // Tags in a class file's constant pool.
  private static final int CLASS = 7;
  private static final int FIELD = 9;
  private static final int METHOD = 10;
  private static final int INTERFACE_METHOD = 11;

  /** The one class of an adapter that is found by its name, and that no hook leads to. */
  private static final String FLEET_ADAPTER = "fleet/FleetAdapter";

  /** The adapter's classes that were checked. */
  public final Set<String> adapterClasses = new HashSet<>();

  /** The broker's members that those classes reach by reflection. */
  public final List<NamedMember> namedMembers = new ArrayList<>();

  /** What does not fit. Each is a clause such as "it has no Queue.getRingSize()". */
  public final Set<String> mismatches = new LinkedHashSet<>();

  /** The calls that must be redirected, since this release lacks their methods. */
  public final Backports backports = new Backports();

  private final HostTypes classes;
  private final BrokerRelease release;
  private final List<String> backportClasses = new ArrayList<>();
  private final String adapter;
  private final Set<String> checkedMembers = new HashSet<>();
  private final Deque<String> unchecked = new ArrayDeque<>();

  /** The package of each optional class that is absent, as when a module is not installed. */
  private final List<String> absentPackages = new ArrayList<>();

  public AdapterCheck(BrokerInstrumentation provider, ClassLoader host) {
    classes = new HostTypes(host);
    adapter = provider.adapterPackage().replace('.', '/') + "/";
    release = BrokerRelease.of(provider, host);
    for (String name : provider.backports()) {
      String type = adapter + name.replace('.', '/');
      if (servesRelease(type)) {
        backportClasses.add(type);
      }
    }
    Map<String, List<Hook>> byClass = new LinkedHashMap<>();
    for (Hook hook : provider.hooks()) {
      if (hook.isFor(release)) {
        byClass.computeIfAbsent(hook.type, type -> new ArrayList<>()).add(hook);
      }
    }
    provider.optionalModules().forEach(this::allowToBeAbsent);
    byClass.forEach(this::checkHooks);
    if (classes.exists(adapter + FLEET_ADAPTER)) {
      checkClass(adapter + FLEET_ADAPTER);
    }
    while (!unchecked.isEmpty()) {
      checkAdapterClass(unchecked.remove());
    }

    namedMembers.forEach(this::checkNamed);
  }

  private void allowToBeAbsent(String type) {
    if (!classes.exists(type)) {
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
    if (!classes.has(type, name, handler -> accepts(handler.getDescriptor(), site))) {
      mismatches.add("it has other parameters for " + hook);
    }
  }

  private boolean accepts(String handler, String site) {
    if (!handler.startsWith("(")) {
      return false; // A field of the same name.
    }
    Type[] taken = Type.getArgumentTypes(handler);
    Type[] given = Type.getArgumentTypes(site);
    boolean fits =
        taken.length == given.length
            && isAssignable(Type.getReturnType(site), Type.getReturnType(handler));
    for (int i = 0; fits && i < taken.length; i++) {
      fits = isAssignable(taken[i], given[i]);
    }
    return fits;
  }

  private boolean isAssignable(Type to, Type from) {
    return to.equals(from)
        || (to.getSort() == Type.OBJECT
            && from.getSort() >= Type.ARRAY
            && (to.getInternalName().equals("java/lang/Object")
                || classes
                    .hierarchyOf(from.getInternalName())
                    .contains(classes.find(to.getInternalName()))));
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
      if (!adapterClasses.contains(type) && servesRelease(type)) {
        adapterClasses.add(type);
        unchecked.add(type);
      }
    } else if (isOfHost(type) && !classes.exists(type) && !isInAbsentPackage(type)) {
      mismatches.add("it has no class " + type);
    }
  }

  private boolean servesRelease(String type) {
    ClassReader file = classes.file(type);
    return file == null || ReleaseRange.includes(file, release);
  }

  private void checkMember(int tag, String owner, String name, String descriptor) {
    if (!checkedMembers.add(owner + "." + name + descriptor)) {
      return;
    }
    TypeDescription declared = classes.find(owner);
    if (declared == null) {
      return; // The missing class is reported by checkClass.
    }
    if ((tag != FIELD && declared.isInterface() != (tag == INTERFACE_METHOD))
        || !classes.has(
            owner,
            name,
            member ->
                member.getDescriptor().equals(descriptor)
                    && (member.isPublic() || member.isProtected() || owner.startsWith(adapter)))) {
      if (tag == FIELD || !redirectToBackport(owner, name, descriptor)) {
        mismatches.add("it has no " + inWords(owner, name, descriptor));
      }
    }
  }

  /** Returns false if the adapter has no backport of that method for this release. */
  private boolean redirectToBackport(String owner, String name, String descriptor) {
    String call = "(L" + owner + ";" + descriptor.substring(1);
    for (String type : backportClasses) {
      for (ByteCodeElement method : classes.declared(type, name)) {
        if (method.isPublic() && method.isStatic() && accepts(method.getDescriptor(), call)) {
          backports.add(
              owner,
              name,
              descriptor,
              new Handle(Opcodes.H_INVOKESTATIC, type, name, method.getDescriptor(), false));
          checkClass(type);
          return true;
        }
      }
    }
    return false;
  }

  /**
   * Checks that no abstract method is left. A later version of the broker may have added a method
   * to an interface that the adapter implements.
   */
  private void checkImplemented(String type) {
    for (TypeDescription owner : classes.hierarchyOf(type)) {
      for (MethodDescription method : owner.getDeclaredMethods()) {
        if (method.isAbstract() && !isImplemented(type, method.getName(), method.getDescriptor())) {
          mismatches.add(
              "it has a new "
                  + inWords(owner.getInternalName(), method.getName(), method.getDescriptor()));
        }
      }
    }
  }

  private boolean isImplemented(String type, String name, String descriptor) {
    return classes.has(
        type,
        name,
        member ->
            !Modifier.isAbstract(member.getModifiers())
                && member.getDescriptor().equals(descriptor));
  }

  private void checkNamed(NamedMember member) {
    if (classes.exists(member.owner)
        ? !classes.has(member.owner, member.name(), member::matches)
        : !member.ownerIsOptional && !isInAbsentPackage(member.owner)) {
      mismatches.add("it has no " + inWords(member.owner, member.name(), ""));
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
  private static String inWords(String owner, String name, String descriptor) {
    String member = owner.substring(owner.lastIndexOf('/') + 1) + "." + name;
    if (!descriptor.startsWith("(")) {
      return member;
    }
    StringJoiner parameters = new StringJoiner(", ", "(", ")");
    for (Type parameter : Type.getArgumentTypes(descriptor)) {
      parameters.add(parameter.getClassName().replaceFirst(".*\\.", ""));
    }
    return member + parameters;
  }
}
