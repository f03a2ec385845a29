package sluice.agent.classic.adapter.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import org.apache.activemq.command.Message;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import org.apache.activemq.transport.ResponseCorrelator;
import org.apache.activemq.transport.Transport;
import org.apache.activemq.transport.TransportListener;
import sluice.agent.runtime.Members;
import sluice.controller.site.Patience;

/**
 * Holds back what a duplex bridge brings in, before the bridge is stopped. The far broker keeps a
 * message that is not confirmed, and forwards it again on the next bridge.
 */
final class Inbound implements TransportListener {
  private final DemandForwardingBridgeSupport bridge;
  private final Transport remote;
  private final TransportListener usual;

  /** At most the far broker's prefetch. */
  private final Deque<Object> withheld = new ArrayDeque<>();

  private volatile boolean holding = true;

  private Inbound(DemandForwardingBridgeSupport bridge) {
    this.bridge = bridge;
    remote = (Transport) Members.read(bridge, "remoteBroker");
    usual = remote.getTransportListener();
  }

  static Inbound holdBack(DemandForwardingBridgeSupport bridge) {
    Inbound inbound = new Inbound(bridge);
    inbound.remote.setTransportListener(inbound);
    return inbound;
  }

  /** Waits until each message that this broker has taken is confirmed. */
  void awaitConfirmed() throws IOException, InterruptedException {
    Map<?, ?> unanswered =
        (Map<?, ?>)
            Members.read(
                ((Transport) Members.read(bridge, "duplexInboundLocalBroker"))
                    .narrow(ResponseCorrelator.class),
                "requestMap");
    MILLISECONDS.sleep(Crossing.SETTLE_MILLIS);
    Patience.awaitNone(
        () -> {
          synchronized (unanswered) {
            return unanswered.size();
          }
        },
        "this broker is holding a message that the bridge has brought");
    MILLISECONDS.sleep(Crossing.SETTLE_MILLIS);
  }

  /** For a bridge that goes on after all. */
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
    usual.onException(error);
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
