package sluice.it.differential.setups;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import sluice.testbed.Jvm;

/** The way in which Sluice is put into the JVMs of an installation. */
interface Agent {
  Agent NONE = (file, policy) -> List.of();

  Agent PACKAGED =
      (file, policy) ->
          List.of("-javaagent:" + Jvm.agentJar() + "=" + Files.writeString(file, policy));

  /** Writes the policy to the file, and returns the flags for one JVM. */
  List<String> install(Path file, String policy) throws IOException;

  /** The order that a broker with this agent keeps. */
  default Order order() {
    return this == NONE ? Order.STOCK : Order.SORTED;
  }
}
