package sluice.it.support;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;

/** The broker and Java that this run of the suite is for. */
public final class Matrix {
  /** Tags a test of something that only this broker has. */
  public static final String CLASSIC = "classic";

  public static final String ARTEMIS = "artemis";

  /** Tags a test that picks its own brokers, and so runs once. */
  public static final String ONCE = "once";

  /** Tags a test of the agent inside an application. Its brokers are stock. */
  public static final String APPLICATION = "application";

  /** Tags a long test that only {@code -Pfull} runs. */
  public static final String SLOW = "slow";

  private Matrix() {}

  public static BrokerKind kind() {
    return BrokerKind.valueOf(System.getProperty("sluice.broker", "CLASSIC_6"));
  }

  /** Whether this is one of the two pairs of broker and Java that run without {@code -Pfull}. */
  public static boolean isUsualPair() {
    return java() == Runtime.version().feature()
        && (kind() == BrokerKind.CLASSIC_6 || kind() == BrokerKind.ARTEMIS_2_56);
  }

  public static Broker broker() throws IOException {
    return broker(kind(), java());
  }

  public static int java() {
    return Integer.getInteger("sluice.java", Runtime.version().feature());
  }

  /** A broker that is tuned for a short life: it starts soon, and takes little processor time. */
  public static Broker broker(BrokerKind kind, int java) throws IOException {
    return inChosenRelease(kind, new Broker(kind, javaHome(java), storeFolder()))
        .forShortLife()
        .withFlag("-XX:+UseSerialGC");
  }

  /** A broker that collects garbage and stores messages as a user's does. */
  public static Broker plainBroker() throws IOException {
    return inChosenRelease(kind(), new Broker(kind(), javaHome(java())))
        .withFlag("-XX:TieredStopAtLevel=1");
  }

  /** With {@code -Dsluice.release=VERSION}, that release runs in place of others of its broker. */
  private static Broker inChosenRelease(BrokerKind kind, Broker broker) throws IOException {
    String version = System.getProperty("sluice.release");
    try {
      return version == null || kind.isArtemis() != Release.of(version).kind().isArtemis()
          ? broker
          : broker.withLibraries(Release.of(version).libraries().classPath());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException(e);
    }
  }

  /**
   * Where brokers keep their files: in memory if there is room. A store there never waits for a
   * disk, and outlives a broker's crash all the same.
   */
  public static Path storeFolder() throws IOException {
    Path memory = Path.of("/dev/shm");
    return Files.isWritable(memory) && Files.getFileStore(memory).getUsableSpace() > 2L << 30
        ? memory
        : Path.of(System.getProperty("java.io.tmpdir"));
  }

  /** Skips the test if that Java is not installed. */
  public static Path javaHome(int version) {
    if (version == Runtime.version().feature()) {
      return Jvm.ownHome();
    }
    String variable = "JAVA" + version + "_HOME";
    assumeTrue(System.getenv(variable) != null, "needs Java " + version + "; set " + variable);
    return Path.of(System.getenv(variable));
  }
}
