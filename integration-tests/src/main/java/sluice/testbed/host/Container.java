package sluice.testbed.host;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.logging.LogManager;
import java.util.stream.Stream;
import javax.management.MBeanServer;
import javax.management.MBeanServerBuilder;
import javax.management.MBeanServerDelegate;
import javax.management.ObjectName;

/**
 * Deploys {@link LegacyApplication} as application servers do, with class loaders of its own. It
 * knows nothing of Sluice.
 */
public final class Container {
  private static final int REDEPLOYS = 50;
  private static final InheritableThreadLocal<Object> CONTEXT = new InheritableThreadLocal<>();

  private final String url;
  private final List<URL> api = new ArrayList<>();
  private final List<URL> application = new ArrayList<>();

  private Container(String url, Path libraries) throws IOException {
    this.url = url;
    try (DirectoryStream<Path> jars =
        Files.newDirectoryStream(
            libraries, "{activemq-client,geronimo-j,hawtbuf,slf4j-api}*.jar")) {
      for (Path jar : jars) {
        (jar.getFileName().toString().contains("jms") ? api : application).add(jar.toUri().toURL());
      }
    }
    application.add(Container.class.getProtectionDomain().getCodeSource().getLocation());
  }

  /** Takes the broker's URL, the folder of its client's jars, and what to do. */
  public static void main(String[] arguments) throws Exception {
    Container container = new Container(arguments[0], Paths.get(arguments[1]));
    String task = arguments[2];
    System.out.println(
        "host: "
            + (task.startsWith("redeploy")
                ? container.redeploy(task.endsWith("shared-api"))
                : task.equals("configure")
                    ? container.configureLate()
                    : container.deployAsBundle(task.equals("hide-all"))));
    System.exit(0);
  }

  private String redeploy(boolean sharedApi) throws Exception {
    ClassLoader parent =
        sharedApi ? new URLClassLoader(api.toArray(new URL[0]), platform()) : platform();
    List<WeakReference<ClassLoader>> undeployed = new ArrayList<>();
    Set<String> results = new HashSet<>();
    for (int i = 0; i < REDEPLOYS; i++) {
      undeployed.add(deployOnce(parent, results));
    }
    for (int tries = 0; tries < 100 && !undeployed.isEmpty(); tries++) {
      System.gc();
      MILLISECONDS.sleep(200);
      undeployed.removeIf(loader -> loader.get() == null);
    }
    return results + ", loaders kept: " + undeployed.size();
  }

  private WeakReference<ClassLoader> deployOnce(ClassLoader parent, Set<String> results)
      throws Exception {
    try (URLClassLoader loader = new URLClassLoader(jars(), parent)) {
      results.add(runIn(loader));
      return new WeakReference<>(loader);
    }
  }

  /** A bundle's loader asks the JVM only for the packages that it imports. */
  private String deployAsBundle(boolean hidesUnknownJavaClasses) throws Exception {
    return runIn(
        new URLClassLoader(jars(), platform()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.matches("javax?\\.(?!jms|management\\.j2ee).*|(sun|jdk)\\..*")
                && !(hidesUnknownJavaClasses && name.contains("Sluice"))) {
              return platform().loadClass(name);
            }
            synchronized (getClassLoadingLock(name)) {
              Class<?> loaded = findLoadedClass(name);
              return loaded != null ? loaded : findClass(name);
            }
          }
        });
  }

  /** Installs its own log manager and MBean server only after the application has run. */
  private String configureLate() throws Exception {
    String result = runIn(new URLClassLoader(jars(), platform()));
    System.setProperty("java.util.logging.manager", OwnLogManager.class.getName());
    System.setProperty("javax.management.builder.initial", OwnServers.class.getName());
    return result
        + ", "
        + LogManager.getLogManager().getClass().getSimpleName()
        + ", "
        + ManagementFactory.getPlatformMBeanServer().getDefaultDomain()
        + ", beans of agents: "
        + awaitBeans(new ObjectName("*:type=Agent"));
  }

  private static int awaitBeans(ObjectName pattern) throws InterruptedException {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    for (int tries = 0; tries < 300 && server.queryNames(pattern, null).isEmpty(); tries++) {
      MILLISECONDS.sleep(100);
    }
    return server.queryNames(pattern, null).size();
  }

  private String runIn(ClassLoader loader) throws Exception {
    ClassLoader own = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(loader);
    CONTEXT.set(loader);
    try {
      return (String)
          loader
              .loadClass("sluice.testbed.host.LegacyApplication")
              .getMethod("run", String.class)
              .invoke(null, url);
    } finally {
      CONTEXT.remove();
      Thread.currentThread().setContextClassLoader(own);
    }
  }

  private URL[] jars() {
    return Stream.concat(api.stream(), application.stream()).toArray(URL[]::new);
  }

  private static ClassLoader platform() {
    return requireNonNull(ClassLoader.getSystemClassLoader().getParent());
  }

  /** As an application server brings. */
  public static final class OwnLogManager extends LogManager {}

  /** As an application server brings. */
  public static final class OwnServers extends MBeanServerBuilder {
    @Override
    public MBeanServer newMBeanServer(
        String domain, MBeanServer outer, MBeanServerDelegate delegate) {
      return super.newMBeanServer("own-server", outer, delegate);
    }
  }
}
