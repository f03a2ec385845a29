package sluice.agent.artemis.adapter.backport;

import java.util.Objects;
import org.apache.activemq.artemis.core.config.BridgeConfiguration;
import org.apache.activemq.artemis.core.server.cluster.Bridge;
import org.apache.activemq.artemis.core.server.cluster.ClusterConnection;
import org.apache.activemq.artemis.core.server.cluster.MessageFlowRecord;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.cluster.impl.ClusterConnectionImpl;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.OptionalMembers;

/** Methods of bridges and cluster connections. */
@ForReleases(since = "2.16", before = "2.29")
public final class BridgeBackports {
  private BridgeBackports() {}

  public static Bridge[] getBridges(ClusterConnection cluster) {
    return ((ClusterConnectionImpl) cluster)
        .getRecords().values().stream()
            .map(MessageFlowRecord::getBridge)
            .filter(Objects::nonNull)
            .toArray(Bridge[]::new);
  }

  /**
   * Only the forwarding address is the bridge's own; see {@link
   * sluice.agent.artemis.adapter.ReleaseTraits#KNOWS_BRIDGE_SETTINGS}.
   */
  public static BridgeConfiguration getConfiguration(BridgeImpl bridge) {
    return new BridgeConfiguration()
        .setForwardingAddress(
            Objects.toString(OptionalMembers.read(bridge, "forwardingAddress"), null));
  }

  /** A configured bridge used to be one bridge. */
  public static int getConcurrency(BridgeConfiguration settings) {
    return 1;
  }
}
