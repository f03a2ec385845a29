package sluice.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A real broker in a JVM of its own, on loopback, with or without the packaged agent. */
public final class Broker implements AutoCloseable {
  public static final String LOOPBACK = "127.0.0.1";

  /** Each of up to eight JVMs of a test run has its own ports, so none takes another's choice. */
  private static final int PORTS = 2500;

  private static final int FIRST_PORT = 12_000 + Integer.getInteger("sluice.fork", 0) % 8 * PORTS;

  /** Starts anywhere, so that two runs on one machine seldom meet. */
  private static final AtomicInteger NEXT_PORT = new AtomicInteger(new Random().nextInt(PORTS));

  private final BrokerKind kind;
  private final Path javaHome;
  private final Path directory;
  private final Map<String, String> settings = new LinkedHashMap<>();
  private final Map<String, Integer> ports = new LinkedHashMap<>();
  private final List<String> flags = new ArrayList<>();
  private List<String> launcher = Collections.emptyList();
  private String classPathPrefix = "";
  private String heap = "512m";
  private @Nullable String libraries;
  private @Nullable Path jar;
  private @Nullable Jvm jvm;

  /** Keeps its files in a temporary folder of its own. */
  public Broker(BrokerKind kind, Path javaHome) throws IOException {
    this(kind, javaHome, Paths.get(System.getProperty("java.io.tmpdir")));
  }

  /** The same, with that folder inside the given one. */
  public Broker(BrokerKind kind, Path javaHome, Path parent) throws IOException {
    this.kind = kind;
    this.javaHome = javaHome;
    this.directory = Files.createTempDirectory(parent, "sluice-broker");
    listen("tcp");
  }

  /** Adds a connector for the scheme, on a free port. */
  public Broker listen(String scheme) throws IOException {
    ports.put(scheme, freePort());
    return this;
  }

  /**
   * A port that is free now. It lies below those that systems give to outgoing connections, so none
   * of those takes it before a broker has started, or while it restarts.
   */
  public static int freePort() throws IOException {
    while (true) {
      int port = FIRST_PORT + NEXT_PORT.getAndIncrement() % PORTS;
      try (ServerSocket free = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        return free.getLocalPort();
      } catch (BindException taken) {
        // Try the next.
      }
    }
  }

  /** A setting of the host class. */
  public Broker with(String setting, Object value) {
    settings.put(setting, value.toString());
    return this;
  }

  public Broker withHeap(String size) {
    heap = size;
    return this;
  }

  public Broker withFlag(String jvmFlag) {
    flags.add(jvmFlag);
    return this;
  }

  /** Makes its JVM start sooner and compile less. */
  public Broker forShortLife() {
    return withFlag("-XX:TieredStopAtLevel=1")
        .withFlag("-XX:MetaspaceSize=128m")
        .withFlag("-XX:+IgnoreUnrecognizedVMOptions") // Only Linux knows the next.
        .withFlag("-XX:+UseTransparentHugePages");
  }

  /** Takes a command that becomes the JVM. */
  public Broker withLauncher(String... command) {
    launcher = Arrays.asList(command);
    return this;
  }

  /** Puts a folder ahead of the broker's own classes. */
  public Broker withClassesFirst(Path folder) {
    classPathPrefix = folder + File.pathSeparator;
    return this;
  }

  /** Runs another release of the same broker. */
  public Broker withLibraries(String classPath) {
    libraries = classPath;
    return this;
  }

  /** Runs an executable jar that holds the host and the broker. */
  public Broker fromJar(Path executable) {
    jar = executable;
    return this;
  }

  public Broker withAgent(String options) {
    return withFlag("-javaagent:" + Jvm.agentJar() + "=" + options);
  }

  public Broker withPolicy(String yaml) throws IOException {
    Files.write(policyFile(), yaml.getBytes(UTF_8));
    return withAgent(policyFile().toString());
  }

  public Broker withoutAgent() {
    flags.removeIf(flag -> flag.startsWith("-javaagent:"));
    return this;
  }

  /** Starts the JVM without waiting for the broker. */
  public Jvm launch() throws IOException, URISyntaxException {
    List<String> arguments = new ArrayList<>(flags);
    Collections.addAll(arguments, "-Xmx" + heap, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
    arguments.add("-Dorg.jboss.logging.provider=slf4j"); // For Artemis before 2.27.
    arguments.addAll(
        jar != null
            ? Arrays.asList("-jar", jar.toString())
            : Arrays.asList("-cp", classPathPrefix + kind.classPath(libraries), kind.mainClass()));
    arguments.add("data=" + directory.resolve("data"));
    arguments.add(
        "connectors=" + ports.keySet().stream().map(this::url).collect(Collectors.joining(" ")));
    settings.forEach((key, value) -> arguments.add(key + "=" + value));
    jvm = new Jvm(launcher, javaHome, arguments);
    return jvm;
  }

  public Broker start() throws Exception {
    launch().awaitLine("host: ready", 0);
    return this;
  }

  public Jvm jvm() {
    return requireNonNull(jvm);
  }

  public Path policyFile() {
    return directory.resolve("qos.yaml");
  }

  /** Where {@code report: {directory: logs}} leads. */
  public Path logs() {
    return directory.resolve("logs");
  }

  /** Edits the policy file in place, and waits until the agent has taken it up. */
  public void reload(String yaml) throws IOException, InterruptedException {
    int seen = jvm().output().size();
    Files.write(policyFile(), yaml.getBytes(UTF_8));
    jvm().awaitLine("loaded (", seen);
  }

  public int port(String scheme) {
    return requireNonNull(ports.get(scheme));
  }

  public String url(String scheme) {
    return scheme + "://" + LOOPBACK + ":" + port(scheme);
  }

  public String url() {
    return url("tcp");
  }

  /** The URL for the broker's own JMS client. */
  public String nativeUrl() {
    return nativeUrl(port("tcp"));
  }

  /** The same, through something that forwards the given port. */
  public String nativeUrl(int port) {
    if (kind == BrokerKind.QPID_9) {
      return "amqp://" + LOOPBACK + ":" + port;
    }
    return (kind.isArtemis() ? "core" : "tcp") + "://" + LOOPBACK + ":" + port;
  }

  /** The bytes that the broker counts for messages in memory. */
  public long memoryInUse() throws IOException, InterruptedException {
    return ask("memory");
  }

  /** The messages that the broker counts in a queue, or in all destinations of {@code a.b.>}. */
  public long count(String queue) throws IOException, InterruptedException {
    return ask("count " + queue);
  }

  /**
   * Empties a queue as the broker's console would, or removes all destinations of {@code a.b.>}.
   */
  public void purge(String queue) throws IOException, InterruptedException {
    ask("purge " + queue);
  }

  /** Sets the attribute {@code Value} of the bean {@code testbed:type=Dial} in the broker's JVM. */
  public void turnDial(long value) throws IOException, InterruptedException {
    ask("dial " + value);
  }

  /** Whether it has reached the setting {@code store}. */
  public boolean isStoreFull() throws IOException, InterruptedException {
    return ask("full") == 1;
  }

  /** The bytes that count against the setting {@code store}. */
  public long storeInUse() throws IOException, InterruptedException {
    return ask("stored");
  }

  /** After a full collection. */
  public long heapInUse() throws IOException, InterruptedException {
    return ask("heap");
  }

  public long wallClockMillis() throws IOException, InterruptedException {
    return ask("clock");
  }

  /** Sets a system property in the broker's JVM. */
  public void set(String property, Object value) throws IOException, InterruptedException {
    ask("set " + property + " " + value);
  }

  /** Gives a command to the class that the setting {@code extension} names. */
  public long command(String words) throws IOException, InterruptedException {
    return ask("command " + words);
  }

  private long ask(String question) throws IOException, InterruptedException {
    int seen = jvm().output().size();
    jvm().sendLine(question);
    // On Java 8, standard error can get between a line and its end.
    return Long.parseLong(
        jvm().awaitLine("host: answer ", seen).replaceAll(".*host: answer (-?\\d+).*", "$1"));
  }

  /** What Sluice has logged, but for the {@link #limitations}. */
  public List<String> sluiceLines() {
    return jvm().output().stream()
        .filter(line -> line.startsWith("[sluice]") && !isLimitation(line))
        .collect(Collectors.toList());
  }

  /** What Sluice has said that it cannot do on this release. */
  public List<String> limitations() {
    return jvm().output().stream().filter(Broker::isLimitation).collect(Collectors.toList());
  }

  private static boolean isLimitation(String line) {
    return line.matches("\\[sluice] on [A-Z][\\w ]+ \\d\\S*, .*");
  }

  @Override
  public void close() throws IOException {
    if (jvm != null) {
      jvm.close();
    }
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).collect(Collectors.toList())) {
        Files.delete(file);
      }
    }
  }

  /** How many messages the policy has dropped or shaped, once the broker has stopped. */
  public String summaryOf(String policy) throws IOException, InterruptedException {
    jvm().awaitExit();
    return sluiceLines().stream()
        .filter(line -> line.contains("'" + policy + "': "))
        .collect(Collectors.joining("\n"));
  }
}
