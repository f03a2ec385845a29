package sluice.agent.instrument;

import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.module.ModuleDescriptor.Version;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import net.bytebuddy.jar.asm.ClassReader;
import sluice.agent.Wiring;
import sluice.agent.artemis.ArtemisInstrumentation;
import sluice.agent.bootstrap.AgentOptions;
import sluice.agent.classic.ClassicInstrumentation;
import sluice.agent.instrument.check.AdapterCheck;
import sluice.agent.instrument.check.HostTypes;
import sluice.agent.instrument.check.ReleaseRange;
import sluice.agent.qpid.QpidInstrumentation;

/**
 * Holds an adapter and the page of hooks against one release of a broker. A running broker links
 * only what it happens to use; this links everything.
 */
public final class ReleaseCheck {
  static final Map<String, BrokerInstrumentation> PROVIDERS =
      Map.of(
          "Classic",
          new ClassicInstrumentation(),
          "Artemis",
          new ArtemisInstrumentation(),
          "Qpid",
          new QpidInstrumentation());

  private final String broker;
  private final BrokerInstrumentation provider;
  private final List<Path> jars;
  private final ClassLoader host;
  private final HostTypes classes;
  private final Version version;
  private final AdapterCheck adapterCheck;
  private final Set<String> problems = new TreeSet<>();

  private ReleaseCheck(String broker, List<Path> jars, ClassLoader host) {
    this.broker = broker;
    this.jars = jars;
    this.host = host;
    provider = PROVIDERS.get(broker);
    classes = new HostTypes(host);
    adapterCheck = new AdapterCheck(provider, host);
    version = Version.parse(provider.describe(host).replaceAll(".* ", ""));
  }

  /** The integration tests call this by name. */
  public static Set<String> problemsOf(String broker, List<Path> jars) throws Exception {
    List<URL> urls = new ArrayList<>();
    for (Path jar : jars) {
      urls.add(jar.toUri().toURL());
    }
    try (URLClassLoader host =
        new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      ReleaseCheck check = new ReleaseCheck(broker, jars, host);
      check.problems.addAll(check.adapterCheck.mismatches);
      check.hooks();
      check.members();
      check.adapter();
      return check.problems;
    }
  }

  /**
   * The adapter's classes that the release in that loader never loads, with their inner classes.
   */
  static List<String> classesOfOtherReleases(BrokerInstrumentation provider, ClassLoader host)
      throws IOException {
    BrokerRelease release = BrokerRelease.of(provider, host);
    List<String> others = new ArrayList<>();
    for (String type : ClassFiles.namesBeside(provider.getClass())) {
      byte[] outer = ClassBytes.read(Hook.class.getClassLoader(), type.replaceFirst("\\$.*", ""));
      if (!ReleaseRange.includes(new ClassReader(outer), release)) {
        others.add(type);
      }
    }
    return others;
  }

  private void hooks() {
    List<List<String>> rows = HooksPage.table(broker + "'s hooks");
    Map<String, BrokerInstrumentation> hooked = new HashMap<>();
    provider.hooks().forEach(hook -> hooked.put(hook.type, provider));
    HookLinker linker =
        new HookLinker(
            hooked,
            (same, loader) -> adapterCheck.backports,
            new Wiring(null, new AgentOptions(null)));
    for (int i = 0; i < rows.size(); i++) {
      Hook hook = provider.hooks().get(i);
      List<String> sites = sitesOf(hook);
      compare(hook.toString(), !sites.isEmpty(), rows.get(i).get(3));
      for (String site : sites) {
        try {
          linker.handler(
              Class.forName(hook.type.replace('/', '.'), false, host),
              hook.handler,
              MethodType.fromMethodDescriptorString(site, host));
        } catch (ReflectiveOperationException | LinkageError e) {
          problems.add(hook + " does not link: " + e);
        }
      }
    }
  }

  /** The descriptors of the calls that the hook puts in. */
  private List<String> sitesOf(Hook hook) {
    if (!hook.isFor(BrokerRelease.of(provider, host))) {
      return List.of();
    }
    try {
      return ClassFiles.usesIn(HookWeaver.weave(ClassBytes.read(host, hook.type), List.of(hook)))
          .stream()
          .filter(use -> use.owner().isEmpty() && use.name().equals("sluice"))
          .map(ClassFiles.Use::descriptor)
          .toList();
    } catch (IOException | IllegalArgumentException noPlace) {
      return List.of();
    }
  }

  private void members() throws IOException {
    List<String> names = new ArrayList<>();
    for (Path jar : jars) {
      names.addAll(ClassFiles.namesIn(jar));
    }
    for (List<String> row : HooksPage.table(broker + "'s members")) {
      String ending = "/" + row.get(0).replace('.', '/');
      List<String> owners = names.stream().filter(name -> name.endsWith(ending)).toList();
      for (String member : row.get(1).split(", ", -1)) {
        compare(
            row.get(0) + "." + member,
            owners.stream()
                .anyMatch(
                    owner ->
                        classes.has(
                            owner,
                            member.replace("()", ""),
                            found ->
                                found.getDescriptor().startsWith("(") == member.endsWith("()"))),
            row.get(2));
      }
    }
  }

  private void adapter() throws IOException {
    ClassLoader loader =
        new AdapterLoader(
            provider.adapterPackage(),
            host,
            adapterCheck.backports,
            new Wiring(null, new AgentOptions(null))::qosRuntime);
    List<String> others = classesOfOtherReleases(provider, host);
    List<String> types =
        ClassFiles.namesBeside(provider.getClass()).stream()
            .filter(type -> type.replace('/', '.').startsWith(provider.adapterPackage()))
            .filter(type -> !others.contains(type))
            // Only those that this release needs must fit it.
            .filter(
                type -> !type.endsWith("Backports") || adapterCheck.adapterClasses.contains(type))
            // The broker loads these only if it has the module.
            .filter(type -> !type.contains("/KahaDb") || holds("with kahadb"))
            .filter(type -> !type.contains("/Jdbc") || holds("with jdbc"))
            .toList();
    if (types.isEmpty()) {
      problems.add("the adapter's classes were not found");
    }
    for (String type : types) {
      load(type, loader);
      for (ClassFiles.Use use :
          ClassFiles.usesIn(
              adapterCheck.backports.apply(ClassBytes.read(Hook.class.getClassLoader(), type)))) {
        resolve(type, use.owner(), use.name(), use.descriptor());
      }
    }
  }

  /** Verifies and initializes it, and finds methods that a newer interface has added. */
  private void load(String type, ClassLoader loader) {
    try {
      Class<?> loaded = Class.forName(type.replace('/', '.'), true, loader);
      if (!Modifier.isAbstract(loaded.getModifiers())) {
        Stream.of(loaded.getMethods())
            .filter(method -> Modifier.isAbstract(method.getModifiers()))
            .forEach(method -> problems.add(type + " lacks " + method));
      }
    } catch (ClassNotFoundException | LinkageError e) {
      problems.add(type + " does not load: " + e);
    }
  }

  private void resolve(String user, String owner, String name, String descriptor) {
    if (!owner.isEmpty()
        && !owner.startsWith("java/")
        && !owner.startsWith("[")
        && !classes.has(owner, name, member -> member.getDescriptor().equals(descriptor))) {
      problems.add(user + " uses " + owner + "." + name + descriptor + ", which is absent");
    }
  }

  private void compare(String what, boolean present, String only) {
    if (present != (only.isEmpty() || Stream.of(only.split(", ", -1)).allMatch(this::holds))) {
      problems.add(what + " is " + (present ? "present" : "absent") + ", unlike the page says");
    }
  }

  /** Takes {@code since VERSION}, {@code before VERSION} or {@code with MODULE}. */
  private boolean holds(String condition) {
    String value = condition.substring(condition.indexOf(' ') + 1);
    if (condition.startsWith("with ")) {
      String prefix = broker.equals("Qpid") ? "qpid-broker-plugins-" : "(activemq|artemis)-";
      return jars.stream()
          .map(jar -> jar.getFileName().toString())
          .anyMatch(name -> name.matches(prefix + value + "-.*"));
    }
    return condition.startsWith("since ") == (version.compareTo(Version.parse(value)) >= 0);
  }
}
