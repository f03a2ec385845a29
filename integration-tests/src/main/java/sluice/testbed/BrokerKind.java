package sluice.testbed;

import java.io.File;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.nio.file.Paths;
import org.jspecify.annotations.Nullable;

/**
 * The brokers that can be run: from this JVM's own class path, or from a distribution that the
 * build unpacks.
 */
public enum BrokerKind {
  CLASSIC_6(""),
  CLASSIC_5("apache-activemq-5.16.7"),
  /** Its OpenWire module is not published, so the suite runs on the one before. */
  ARTEMIS_2_57(""),
  ARTEMIS_2_56("apache-artemis-2.56.0"),
  ARTEMIS_2_31("apache-artemis-2.31.2"),
  /** It has tests of its own, since it lacks much of what the suite asks of the others. */
  QPID_9("");

  private final String distribution;

  BrokerKind(String distribution) {
    this.distribution = distribution;
  }

  public boolean isArtemis() {
    return name().startsWith("ARTEMIS");
  }

  /** Where its distribution is unpacked. */
  public Path home() {
    return Paths.get(System.getProperty("sluice.brokers"), distribution);
  }

  public String mainClass() {
    if (this == QPID_9) {
      return "sluice.testbed.host.QpidHost";
    }
    return "sluice.testbed.host." + (isArtemis() ? "ArtemisHost" : "ClassicHost");
  }

  /** Takes libraries to run in place of its own. */
  String classPath(@Nullable String libraries) throws URISyntaxException {
    if (libraries == null && distribution.isEmpty()) {
      return System.getProperty("java.class.path");
    }
    Path lib = home().resolve("lib");
    String host =
        Paths.get(BrokerKind.class.getProtectionDomain().getCodeSource().getLocation().toURI())
            .toString();
    if (libraries != null) {
      return host + File.pathSeparator + libraries;
    }
    return String.join(
        File.pathSeparator,
        host,
        lib + "/*",
        lib + "/optional/*",
        lib + "/extra/*",
        lib + "/web/*");
  }
}
