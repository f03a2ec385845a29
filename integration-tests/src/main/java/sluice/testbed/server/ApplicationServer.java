package sluice.testbed.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;

/**
 * A real application server, started by its own script. It has the queues {@code jobs}, {@code
 * reports}, {@code alerts} and {@code results}, a message-driven bean for each, and a servlet that
 * sends to them.
 */
public final class ApplicationServer implements AutoCloseable {
  private static final long PATIENCE_SECONDS = Long.getLong("sluice.servers.patience", 180);

  private final Instance instance;
  private final Product product;
  private final Path events;
  private final Path policy;
  private @Nullable Jvm script;
  private String pid = "";

  public ApplicationServer(ServerKind kind, Path parent) throws IOException {
    instance = new Instance(kind, Files.createTempDirectory(parent, "sluice-server"));
    product = kind.product();
    events = Files.createFile(instance.folder.resolve("events"));
    policy = instance.folder.resolve("qos.yaml");
    withFlags("-Dtestbed.events=" + events);
  }

  /** Without this, the server is stock. */
  public ApplicationServer withPolicy(String yaml) throws IOException {
    Files.write(policy, yaml.getBytes(UTF_8));
    return withFlags("-javaagent:" + Jvm.agentJar() + "=" + policy);
  }

  public ApplicationServer withFlags(String... jvmFlags) {
    Collections.addAll(instance.jvmFlags, jvmFlags);
    return this;
  }

  public ApplicationServer withTransactionTimeout(int seconds) {
    instance.transactionSeconds = seconds;
    return this;
  }

  /** Uses that broker in place of the embedded one. For WildFly and TomEE. */
  public ApplicationServer withBroker(Broker broker) {
    instance.brokerPort = broker.port("tcp");
    return this;
  }

  /** Returns once a message has gone through each bean. */
  public ApplicationServer start() throws Exception {
    ProcessBuilder command = product.install(instance).directory(instance.folder.toFile());
    command.environment().put("JAVA_HOME", Jvm.ownHome().toString());
    deploy("driver");
    deploy("beans");
    script = new Jvm(command);
    await("the beans' deployment", () -> count("deployed") > 0);
    await("the servlet", this::answers);
    for (String queue : Arrays.asList("jobs", "reports", "alerts")) {
      send(queue, -1, 1, "reply");
    }
    await("a result from each bean", () -> runs("results").size() >= 3);
    return this;
  }

  /**
   * Sends messages with ids from {@code first} on.
   *
   * @param options any of {@code work=MILLIS}, {@code ttl=MILLIS}, {@code size=CHARACTERS}, {@code
   *     reply}, {@code failsOnce}, and {@code transaction=commit} or {@code rollback}
   */
  public void send(String queue, int first, int count, String... options) throws IOException {
    String query = "?queue=" + queue + "&first=" + first + "&count=" + count;
    URI address =
        URI.create(
            "http://"
                + Broker.LOOPBACK
                + ":"
                + instance.httpPort
                + "/driver/send"
                + query
                + Stream.of(options)
                    .map(each -> "&" + each + (each.contains("=") ? "" : "=yes"))
                    .collect(Collectors.joining()));
    try (BufferedReader answer =
        new BufferedReader(new InputStreamReader(address.toURL().openStream(), UTF_8))) {
      pid = answer.readLine();
    }
  }

  /** The calls of all beans so far, in the order in which they began. */
  public List<BeanRun> runs() throws IOException {
    return events()
        .filter(line -> line.contains(" "))
        .map(BeanRun::new)
        .collect(Collectors.toList());
  }

  public List<BeanRun> runs(String queue) throws IOException {
    return runs().stream().filter(run -> run.queue.equals(queue)).collect(Collectors.toList());
  }

  /** Edits the policy file, and waits until it is in force. */
  public void reload(String yaml) throws Exception {
    if (!yaml.equals(new String(Files.readAllBytes(policy), UTF_8))) {
      long before = reloads();
      Path next = Files.write(policy.resolveSibling("next.yaml"), yaml.getBytes(UTF_8));
      Files.move(next, policy, StandardCopyOption.ATOMIC_MOVE);
      await("the reload", () -> reloads() > before);
    }
  }

  /** Undeploys the beans, and deploys them again. */
  public void redeploy() throws Exception {
    long before = count("deployed");
    Path archive = archiveOf("beans");
    await("the last deployment's end", () -> product.hasSettled(archive));
    Files.delete(archive);
    await("the undeployment", () -> count("undeployed") >= before && product.hasSettled(archive));
    deploy("beans");
    await("the deployment", () -> count("deployed") > before);
  }

  /** How many deployments of the beans still have their class loader after a full collection. */
  public long liveDeployments() throws Exception {
    return Jvm.diagnose(pid, Collections.singletonList("GC.class_histogram")).stream()
        .filter(line -> line.contains("Lifecycle$Marker"))
        .count();
  }

  /** A thread dump. */
  public List<String> threads() throws Exception {
    return Jvm.diagnose(pid, Collections.singletonList("Thread.print"));
  }

  /** Runs one of the agent's commands on the server's process, and returns what it prints. */
  public List<String> command(String name) throws Exception {
    return (name.equals("attach")
            ? Jvm.command(name, pid, policy.toString())
            : Jvm.command(name, pid))
        .output();
  }

  /** The lines of the server's own log. */
  public List<String> log() throws IOException {
    Path file = product.log(instance);
    return file == null
        ? requireNonNull(script).output()
        : Arrays.asList(new String(Files.readAllBytes(file), UTF_8).split("\n", -1));
  }

  /**
   * Waits for a condition, and fails with the server's output and threads if it does not come true.
   */
  public void await(String what, Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + SECONDS.toNanos(PATIENCE_SECONDS);
    while (!condition.call()) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException(
            "waited in vain for "
                + what
                + ":\n"
                + String.join("\n", requireNonNull(script).output())
                + (pid.isEmpty() ? "" : "\n" + String.join("\n", threads())));
      }
      MILLISECONDS.sleep(20);
    }
  }

  @Override
  public void close() throws IOException {
    if (script != null) {
      script.closeWithChildren();
    }
    try (Stream<Path> files = Files.walk(instance.folder)) {
      files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    }
  }

  private boolean answers() {
    try {
      send("jobs", 0, 0);
      return true;
    } catch (IOException notYet) {
      return false;
    }
  }

  private void deploy(String name) throws Exception {
    Path archive = instance.folder.resolve("next.war");
    WebArchive.write(name, instance.kind.isJakarta, archive);
    Files.createDirectories(archiveOf(name).getParent());
    Files.move(archive, archiveOf(name), StandardCopyOption.ATOMIC_MOVE);
  }

  private Path archiveOf(String name) {
    return instance.folder.resolve(product.deployments()).resolve(name + ".war");
  }

  private long reloads() throws IOException {
    return log().stream()
        .filter(line -> line.contains("[sluice]") && line.contains(" reloaded ("))
        .count();
  }

  private long count(String event) throws IOException {
    return events().filter(event::equals).count();
  }

  /** Without a last line that is still being written. */
  private Stream<String> events() throws IOException {
    String text = new String(Files.readAllBytes(events), UTF_8);
    return Stream.of(text.substring(0, text.lastIndexOf('\n') + 1).split("\n", -1));
  }
}
