package sluice.testbed;

import java.io.File;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.nio.file.Paths;
import sluice.testbed.host.ClassicHost;

/** The brokers that the suite runs on. */
public enum BrokerKind {
  /** From this JVM's own class path. */
  CLASSIC_6,
  /** From the distribution that the build unpacks. */
  CLASSIC_5;

  String classPath() throws URISyntaxException {
    if (this == CLASSIC_6) {
      return System.getProperty("java.class.path");
    }
    Path lib = Paths.get(System.getProperty("sluice.classic5"), "lib");
    String host =
        Paths.get(ClassicHost.class.getProtectionDomain().getCodeSource().getLocation().toURI())
            .toString();
    return String.join(File.pathSeparator, host, lib + "/*", lib + "/optional/*", lib + "/extra/*");
  }
}
