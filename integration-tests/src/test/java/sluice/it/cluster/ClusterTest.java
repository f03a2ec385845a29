package sluice.it.cluster;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Cluster;

/** A test with several linked brokers, which keep their messages on disk. */
abstract class ClusterTest extends BrokerTest {
  protected Cluster cluster;

  protected Cluster chain(int brokers) throws IOException {
    cluster = Cluster.chain(Matrix.kind(), brokers(brokers));
    return cluster;
  }

  protected Cluster mesh(int brokers) throws IOException {
    cluster = Cluster.mesh(Matrix.kind(), brokers(brokers));
    return cluster;
  }

  protected Inbox listen(int broker, String queue) throws Exception {
    return Inbox.of(clients.session(cluster.broker(broker).nativeUrl(), null), "queue://" + queue);
  }

  protected void awaitCount(int broker, String queue, long messages) {
    await()
        .atMost(30, SECONDS)
        .until(() -> cluster.broker(broker).count(queue), count -> count == messages);
  }

  /** Brokers and their clients log these when the other end of a link is not there. */
  @Override
  protected boolean isBrokersOwnError(String line) {
    return super.isBrokersOwnError(line)
        || line.matches(".*(AMQ111|AMQ214016|AMQ224091|failed to deliver acknowledgements).*");
  }

  @AfterEach
  void closeRelays() throws IOException {
    for (int to = 0; cluster != null && to < cluster.brokers().size(); to++) {
      cluster.wayTo(to).close();
    }
  }

  private List<Broker> brokers(int count) throws IOException {
    List<Broker> brokers = new ArrayList<>();
    while (brokers.size() < count) {
      brokers.add(own(Matrix.broker().with("persistent", true)));
    }
    return brokers;
  }
}
