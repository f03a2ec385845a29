package sluice.agent.classic.adapter;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.DestinationInterceptor;
import org.apache.activemq.broker.region.virtual.CompositeTopic;
import org.apache.activemq.broker.region.virtual.VirtualDestination;
import org.apache.activemq.broker.region.virtual.VirtualDestinationInterceptor;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTopic;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.spi.message.Address;

class MessageLocationTest {
  private static final ActiveMQQueue JOBS = new ActiveMQQueue("jobs");
  private static final ActiveMQTopic VIRTUAL = new ActiveMQTopic("VirtualTopic.orders");

  private final ActiveMQMessage message = new ActiveMQMessage();
  private final ConnectionContext sender = new ConnectionContext();

  private final BrokerService broker = new BrokerService();

  @BeforeEach
  void forwardTheTopicToTheQueue() {
    CompositeTopic forwarding = new CompositeTopic();
    forwarding.setName(VIRTUAL.getPhysicalName());
    forwarding.setForwardTo(List.of(JOBS));
    VirtualDestinationInterceptor virtual = new VirtualDestinationInterceptor();
    virtual.setVirtualDestinations(new VirtualDestination[] {forwarding});
    broker.setDestinationInterceptors(new DestinationInterceptor[] {virtual});
    DestinationConfiguration.add(broker);
  }

  @Test
  void anOriginThatDoesNotFeedTheQueueCountsFromNobody() {
    message.setDestination(JOBS);
    message.setOriginalDestination(new ActiveMQTopic("alerts"));
    sender.setNetworkConnection(true);
    MessageOrigin.note(message, sender, 0, 0);

    assertThat(addressInJobs()).isEqualTo(Address.of(Address.Kind.QUEUE, "jobs"));
  }

  private Address addressInJobs() {
    return new MessageLocation(JOBS).locate(message, JOBS).address;
  }

  @Test
  void aDeadLetterThatIsSentBackIsAnOrdinaryMessageAgain() {
    message.setDestination(JOBS);
    message.setOriginalDestination(new ActiveMQQueue("ActiveMQ.DLQ"));

    assertThat(addressInJobs()).isEqualTo(Address.of(Address.Kind.QUEUE, "jobs"));
  }

  @Test
  void anOriginCountsFromABridgeButNotFromAClient() {
    message.setDestination(JOBS);
    message.setOriginalDestination(VIRTUAL);
    sender.setNetworkConnection(true);
    MessageOrigin.note(message, sender, 0, 0);
    assertThat(addressInJobs().name).isEqualTo("VirtualTopic.orders");

    MessageOrigin.note(message, new ConnectionContext(), 0, 0);
    assertThat(addressInJobs().name).isEqualTo("jobs");

    MessageOrigin.note(message, sender, 0, 0);
    assertThat(addressInJobs().name).as("one bridge later").isEqualTo("jobs");
  }

  @Test
  void aMessageWithoutADestinationIsLeftForTheBrokerToRefuse() {
    MessageOrigin.note(message, sender, 0, 0);

    assertThat(message.getArrival()).isZero();
  }

  @Test
  void theOriginThatTheBrokerPutsInPlaceOfAClientsCounts() {
    message.setDestination(VIRTUAL);
    message.setOriginalDestination(new ActiveMQQueue("alerts"));
    MessageOrigin.note(message, sender, 0, 0);
    message.setDestination(JOBS);
    message.setOriginalDestination(VIRTUAL);

    assertThat(addressInJobs().name).isEqualTo("VirtualTopic.orders");
  }
}
