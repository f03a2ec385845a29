package sluice.testbed.server;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** How one product is configured and started, as its operators do it. */
interface Product {
  /**
   * Writes a configuration into the instance's folder: the shipped one, with the queues, on free
   * loopback ports.
   *
   * @return the product's own start script
   */
  ProcessBuilder install(Instance instance) throws IOException;

  /** Where a web archive is put to deploy it, relative to the instance's folder. */
  String deployments();

  /** Whether the server has finished deploying the archive, or undeploying it if it is gone. */
  default boolean hasSettled(Path archive) {
    return true;
  }

  /** The server's main log file; null to read its log from the script's output. */
  @Nullable Path log(Instance instance) throws IOException;
}
