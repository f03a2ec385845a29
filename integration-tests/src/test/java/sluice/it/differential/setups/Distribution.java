package sluice.it.differential.setups;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.FileSystemUtils;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;

/**
 * A broker that runs on its distribution's own configuration, moved to free ports on loopback.
 * Classic is always 5.16.7, since no later distribution is unpacked.
 */
final class Distribution implements AutoCloseable {
  private static final Pattern ADDRESS =
      Pattern.compile("//(?:0\\.0\\.0\\.0|127\\.0\\.0\\.1):(\\d+)");

  private final Path folder;

  /** By the port that the configuration had. */
  private final Map<String, Integer> ports = new HashMap<>();

  private @Nullable Jvm jvm;

  Distribution(Path parent) throws IOException {
    folder = Files.createTempDirectory(parent, "sluice-distribution");
  }

  Jvm start(boolean artemis, Agent agent, String policy) throws Exception {
    List<String> arguments = new ArrayList<>(List.of("-XX:TieredStopAtLevel=1", "-Xmx512m"));
    arguments.addAll(agent.install(folder.resolve("qos.yaml"), policy));
    arguments.addAll(artemis ? createArtemis() : configureClassic());
    boolean matrixJava = artemis || Matrix.kind() == BrokerKind.CLASSIC_5;
    jvm = new Jvm(matrixJava ? Matrix.javaHome(Matrix.java()) : Jvm.ownHome(), arguments);
    jvm.awaitLine(artemis ? "AMQ221007" : "For help or more information", 0);
    return jvm;
  }

  String url(String scheme) {
    return scheme
        + "://"
        + Broker.LOOPBACK
        + ":"
        + ports.get(scheme.equals("amqp") ? "5672" : "61616");
  }

  @Override
  public void close() throws IOException {
    if (jvm != null) {
      jvm.close();
    }
    FileSystemUtils.deleteRecursively(folder);
  }

  /** Leaves out the web console, as {@code --no-web} does for Artemis. */
  private List<String> configureClassic() throws IOException {
    Path home = BrokerKind.CLASSIC_5.home();
    Path conf = folder.resolve("conf");
    FileSystemUtils.copyRecursively(home.resolve("conf"), conf);
    Path file = conf.resolve("activemq.xml");
    Files.writeString(
        file, onFreePorts(Files.readString(file)).replace("<import resource=\"jetty.xml\"/>", ""));
    return List.of(
        "-Dactivemq.home=" + home,
        "-Dactivemq.base=" + folder,
        "-Dactivemq.conf=" + conf,
        "-Dactivemq.data=" + folder.resolve("data"),
        "-Dactivemq.classpath=" + conf,
        "-jar",
        home.resolve("bin/activemq.jar").toString(),
        "start");
  }

  private List<String> createArtemis() throws Exception {
    Path home = Matrix.kind().home();
    Path instance = folder.resolve("instance");
    List<String> boot =
        List.of(
            "-Dartemis.home=" + home,
            "-cp",
            home.resolve("lib/artemis-boot.jar").toString(),
            "org.apache.activemq.artemis.boot.Artemis");
    List<String> create = new ArrayList<>(List.of("-XX:TieredStopAtLevel=1"));
    create.addAll(boot);
    Collections.addAll(create, "create", instance.toString());
    Collections.addAll(
        create,
        "--silent --user a --password a --allow-anonymous --no-web --no-autotune --nio".split(" "));
    try (Jvm tool = new Jvm(Jvm.ownHome(), create)) {
      assertThat(tool.awaitExit()).as("%s", tool.output()).isZero();
    }
    Path file = instance.resolve("etc/broker.xml");
    Files.writeString(file, onFreePorts(Files.readString(file)));
    List<String> run = new ArrayList<>();
    run.add("-Dartemis.instance=" + instance);
    run.add("-Djava.security.auth.login.config=" + instance.resolve("etc/login.config"));
    run.addAll(boot);
    run.add("run");
    return run;
  }

  private String onFreePorts(String configuration) {
    return ADDRESS
        .matcher(configuration)
        .replaceAll(
            address ->
                "//"
                    + Broker.LOOPBACK
                    + ":"
                    + ports.computeIfAbsent(address.group(1), this::freePort));
  }

  private int freePort(String usual) {
    try {
      return Broker.freePort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
