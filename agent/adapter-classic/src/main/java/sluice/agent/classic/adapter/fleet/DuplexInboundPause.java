package sluice.agent.classic.adapter.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.ShutdownInfo;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import org.apache.activemq.transport.ResponseCorrelator;
import org.apache.activemq.transport.Transport;
import org.apache.activemq.transport.TransportListener;
import sluice.agent.classic.adapter.PackagePrefixes;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.fleet.FleetServices;

/**
 * Holds back what a duplex bridge brings in, before the bridge is stopped. The far broker keeps a
 * message that is not confirmed, and forwards it on the next bridge, marked as redelivered.
 */
final class DuplexInboundPause implements TransportListener {
  private static final long END_WITHIN_SECONDS = 10;

  private final DemandForwardingBridgeSupport bridge;
  private final Transport remote;
  private final TransportListener usual;

  /** The withheld messages, at most as many as the far broker's prefetch. */
  private final Deque<Object> withheld = new ArrayDeque<>();

  private volatile boolean holding = true;
  private volatile boolean ending;
  private volatile boolean ended;

  private DuplexInboundPause(DemandForwardingBridgeSupport bridge) {
    this.bridge = bridge;
    remote =
        (Transport)
            RequiredMembers.read(
                bridge, PackagePrefixes.NETWORK + "DemandForwardingBridgeSupport#remoteBroker");
    usual = remote.getTransportListener();
  }

  static DuplexInboundPause holdBack(DemandForwardingBridgeSupport bridge) {
    DuplexInboundPause inboundPause = new DuplexInboundPause(bridge);
    inboundPause.remote.setTransportListener(inboundPause);
    return inboundPause;
  }

  /** Waits until each message that this broker has taken is confirmed. */
  void awaitConfirmed(FleetServices fleet) throws IOException, InterruptedException {
    Map<?, ?> unanswered =
        (Map<?, ?>)
            RequiredMembers.read(
                ((Transport)
                        RequiredMembers.read(
                            bridge,
                            PackagePrefixes.NETWORK
                                + "DemandForwardingBridgeSupport#duplexInboundLocalBroker"))
                    .narrow(ResponseCorrelator.class),
                PackagePrefixes.TRANSPORT + "ResponseCorrelator#requestMap");
    MILLISECONDS.sleep(ClassicBridge.SETTLE_MILLIS);
    fleet.awaitNone(
        () -> {
          synchronized (unanswered) {
            return unanswered.size();
          }
        },
        "this broker is holding a message that the bridge has brought");
    MILLISECONDS.sleep(ClassicBridge.SETTLE_MILLIS);
  }

  /** Has the far broker close first, which it does once it has read every confirmation. */
  void end(FleetServices fleet) throws InterruptedException {
    ending = true;
    try {
      remote.oneway(new ShutdownInfo());
      fleet.await(END_WITHIN_SECONDS, () -> ended || !remote.isConnected());
    } catch (IOException gone) {
      // It has ended already.
    }
  }

  /**
   * Passes the withheld messages on and ends the pause, for a bridge that is not stopped after all.
   */
  void release() {
    synchronized (withheld) {
      for (Object message; (message = withheld.poll()) != null; ) {
        usual.onCommand(message);
      }
      holding = false;
    }
    remote.setTransportListener(usual);
  }

  @Override
  public void onCommand(Object command) {
    if (ending && command instanceof ShutdownInfo) {
      ended = true;
      return;
    }
    if (holding
        && command instanceof Message
        && ((Message) command).isResponseRequired()
        && !((Message) command).isAdvisory()) {
      synchronized (withheld) {
        if (holding) {
          withheld.add(command);
          return;
        }
      }
    }
    usual.onCommand(command);
  }

  @Override
  public void onException(IOException error) {
    if (ending) {
      ended = true;
    } else {
      usual.onException(error);
    }
  }

  @Override
  public void transportInterupted() {
    usual.transportInterupted();
  }

  @Override
  public void transportResumed() {
    usual.transportResumed();
  }
}
