package sluice.it.differential.setups;

import java.io.IOException;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import sluice.it.differential.Connections;
import sluice.testbed.Broker;

/** A running broker as scenarios use it, many at once. */
final class Node {
  final Connections connections;
  private final @Nullable Broker host;

  Node(Broker host) {
    this.host = host;
    connections = new Connections(host::url);
  }

  /**
   * One that is known only by its URL for each scheme. It takes no commands, and counts nothing.
   */
  Node(UnaryOperator<String> urls) {
    host = null;
    connections = new Connections(urls);
  }

  synchronized void command(String words) throws IOException, InterruptedException {
    if (host == null) {
      throw new IllegalStateException("no way to give the command " + words);
    }
    host.command(words);
  }

  /** Whether it is known to have messages in destinations whose names start so. */
  synchronized boolean hasMessages(String prefix) throws IOException, InterruptedException {
    return host != null && host.count(prefix + ">") != 0;
  }
}
