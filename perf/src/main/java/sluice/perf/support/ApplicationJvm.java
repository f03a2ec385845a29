package sluice.perf.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.testbed.Jvm;

/** One of the measured applications in a JVM of its own, with or without the packaged agent. */
public final class ApplicationJvm implements AutoCloseable {
  /** Begins each line that the application answers with. */
  public static final String ANSWER = "application: ";

  private final Path policyFile = Files.createTempFile("sluice-", ".yaml");
  private final Jvm jvm;

  /**
   * @param policy null to run without the agent
   * @param launcher a command that becomes the JVM; may be empty
   */
  public ApplicationJvm(
      @Nullable String policy, List<String> launcher, Class<?> main, Object... arguments)
      throws IOException {
    List<String> command = new ArrayList<>();
    if (policy != null) {
      command.add("-javaagent:" + Jvm.agentJar() + "=" + Files.writeString(policyFile, policy));
    }
    Collections.addAll(
        command,
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
        "-cp",
        System.getProperty("java.class.path"),
        main.getName());
    Stream.of(arguments).map(Object::toString).forEach(command::add);
    jvm = new Jvm(launcher, Jvm.ownHome(), command);
  }

  public Jvm jvm() {
    return jvm;
  }

  /** The numbers in its first answer. */
  public double[] firstAnswer() throws InterruptedException {
    return answerFrom(0);
  }

  /** Gives it a line of input, and returns the numbers that it answers with. */
  public double[] ask() throws IOException, InterruptedException {
    int seen = jvm.output().size();
    jvm.sendLine("");
    return answerFrom(seen);
  }

  @Override
  public void close() throws IOException {
    jvm.close();
    Files.delete(policyFile);
    Brokers.requireNoFault(jvm.output());
  }

  private double[] answerFrom(int line) throws InterruptedException {
    return Stream.of(jvm.awaitLine(ANSWER, line).substring(ANSWER.length()).split(" ", -1))
        .mapToDouble(Double::parseDouble)
        .toArray();
  }
}
