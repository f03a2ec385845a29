package sluice.agent.classic.adapter.fleet;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.activemq.broker.TransportConnectionState;
import org.apache.activemq.broker.region.AbstractRegion;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.QueueSubscription;
import org.apache.activemq.broker.region.RegionBroker;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.state.ConsumerState;
import org.apache.activemq.state.SessionState;
import sluice.agent.classic.adapter.dispatch.DispatchControl;

/** Lists, pauses and resumes the consumers of one connection, a client's or a bridge's. */
final class ConnectionSubscriptions {
  private final RegionBroker broker;
  private final TransportConnectionState connection;
  private final Set<AbstractSubscription> paused = new HashSet<>();

  ConnectionSubscriptions(RegionBroker broker, TransportConnectionState connection) {
    this.broker = broker;
    this.connection = connection;
  }

  Stream<SessionState> sessions() {
    return connection.getSessionStates().stream();
  }

  Stream<ConsumerInfo> infos() {
    return sessions()
        .flatMap(session -> session.getConsumerStates().stream())
        .map(ConsumerState::getInfo);
  }

  List<AbstractSubscription> all() {
    List<AbstractSubscription> all = new ArrayList<>();
    infos()
        .forEach(
            info -> {
              Subscription found =
                  regionOf(info.getDestination()).getSubscriptions().get(info.getConsumerId());
              if (found instanceof AbstractSubscription) {
                all.add((AbstractSubscription) found);
              }
            });
    return all;
  }

  /**
   * Pauses the consumers whose messages the broker keeps, including any new ones, and counts what
   * they have yet to acknowledge.
   */
  int pauseAndCount() {
    int inFlight = 0;
    for (AbstractSubscription subscription : all()) {
      if (subscription instanceof PrefetchSubscription) {
        pause(subscription);
        // A queue's message is pending only between its gate and its dispatch.
        inFlight +=
            subscription.getDispatchedQueueSize()
                + (subscription instanceof QueueSubscription
                    ? subscription.getPendingQueueSize()
                    : 0);
      }
    }
    return inFlight;
  }

  void pauseAll() {
    all().forEach(this::pause);
  }

  void resume() {
    paused.forEach(DispatchControl::resume);
    paused.clear();
  }

  private AbstractRegion regionOf(ActiveMQDestination name) {
    if (name.isTemporary()) {
      return (AbstractRegion)
          (name.isQueue() ? broker.getTempQueueRegion() : broker.getTempTopicRegion());
    }
    return (AbstractRegion) (name.isQueue() ? broker.getQueueRegion() : broker.getTopicRegion());
  }

  private void pause(AbstractSubscription subscription) {
    paused.add(subscription);
    DispatchControl.pause(subscription);
  }
}
