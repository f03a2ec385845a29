package sluice.agent.qpid;

import static sluice.agent.instrument.Hook.Trait.OPTIONAL_CLASS;
import static sluice.agent.instrument.Hook.insteadOf;
import static sluice.agent.instrument.Hook.onEntry;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import sluice.agent.instrument.BrokerInstrumentation;
import sluice.agent.instrument.Hook;
import sluice.spi.BrokerFeature;

/** Lists every place where Sluice hooks into Qpid Broker-J's code, and what it cannot do there. */
public final class QpidInstrumentation implements BrokerInstrumentation {
  private static final String ROOT = "org/apache/qpid/server/";
  private static final String QUEUE = ROOT + "queue/AbstractQueue";
  private static final String AMQP_1_0 = ROOT + "protocol/v1_0/";

  private static final List<Hook> HOOKS =
      Collections.unmodifiableList(
          Arrays.asList(
              onEntry(ROOT + "SystemLauncher", "startup(", "BrokerHooks.starting"),

              // Consumers.
              insteadOf(
                  "MessageInstanceConsumer.pullMessage(",
                  ROOT + "consumer/AbstractConsumerTarget",
                  "sendNextMessage()",
                  "dispatch.GateHooks.pull"),
              insteadOf(
                  "QueueConsumer.allocateCredit(",
                  QUEUE,
                  "attemptDelivery(",
                  "dispatch.GateHooks.allocateIfAdmitted"),
              insteadOf(
                  "QueueConsumerManagerImpl.getInterestedIterator(",
                  QUEUE,
                  "notifyOtherConsumers(",
                  "dispatch.ConsumerHooks.notHeld"),
              insteadOf(
                  "QueueConsumer.noMessagesAvailable(",
                  QUEUE,
                  "deliverSingleMessage(",
                  "dispatch.ConsumerHooks.reportEmpty"),
              onEntry(
                  ROOT + "queue/QueueConsumerImpl", "onClose()", "dispatch.ConsumerHooks.closing"),
              insteadOf(
                  "Session_1_0.notifyWork(",
                  AMQP_1_0 + "SendingLinkEndpoint",
                  "flowStateChanged()",
                  "dispatch.ConsumerHooks.draining",
                  OPTIONAL_CLASS),

              // Producers.
              insteadOf(
                  "ReceivingDestination.send(",
                  AMQP_1_0 + "StandardReceivingLinkEndpoint",
                  "receiveDelivery(",
                  "ingress.LinkHooks.send",
                  OPTIONAL_CLASS),
              insteadOf(
                  "Flow.setLinkCredit(",
                  AMQP_1_0 + "AbstractLinkEndpoint",
                  "sendFlow(Z",
                  "ingress.LinkHooks.grant",
                  OPTIONAL_CLASS),
              insteadOf(
                  "Delivery.isAborted(",
                  AMQP_1_0 + "AbstractReceivingLinkEndpoint",
                  "receiveTransfer(",
                  "ingress.LinkHooks.isAborted",
                  OPTIONAL_CLASS),
              onEntry(
                  ROOT + "transport/AbstractAMQPConnection",
                  "registerMessageReceived(J)",
                  "BrokerHooks.received")));

  private static final Set<BrokerFeature> UNSUPPORTED =
      Collections.unmodifiableSet(EnumSet.complementOf(EnumSet.of(BrokerFeature.PRODUCER_LIMITS)));

  @Override
  public String describe(ClassLoader host) {
    Properties build = new Properties();
    try (InputStream in =
        host.getResourceAsStream(
            "META-INF/maven/org.apache.qpid/qpid-broker-core/pom.properties")) {
      if (in != null) {
        build.load(in);
      }
    } catch (IOException unreadable) {
      // The version is only for the log.
    }
    return "Qpid Broker-J " + build.getProperty("version", "of unknown version");
  }

  @Override
  public List<Hook> hooks() {
    return HOOKS;
  }

  @Override
  public Set<BrokerFeature> unsupported(ClassLoader host) {
    return UNSUPPORTED;
  }

  @Override
  public String adapterPackage() {
    return "sluice.agent.qpid.adapter";
  }
}
