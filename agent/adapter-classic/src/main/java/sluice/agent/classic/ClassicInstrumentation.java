package sluice.agent.classic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static sluice.agent.instrument.Hook.Trait.FIRST_CALL_ONLY;
import static sluice.agent.instrument.Hook.Trait.NULL_ENDS_LOOP;
import static sluice.agent.instrument.Hook.Trait.OPTIONAL;
import static sluice.agent.instrument.Hook.Trait.OPTIONAL_CLASS;
import static sluice.agent.instrument.Hook.Trait.WITH_ARGUMENTS;
import static sluice.agent.instrument.Hook.insteadOf;
import static sluice.agent.instrument.Hook.onEntry;
import static sluice.agent.instrument.Hook.unless;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import sluice.agent.instrument.BrokerInstrumentation;
import sluice.agent.instrument.Hook;

/** Lists every place where Sluice hooks ActiveMQ Classic. */
public final class ClassicInstrumentation implements BrokerInstrumentation {
  static final String ROOT = "org/apache/activemq/";
  static final String REGION = ROOT + "broker/region/";
  static final String TOPIC = REGION + "TopicSubscription";
  static final String PREFETCH = REGION + "PrefetchSubscription";
  static final String DURABLE = REGION + "DurableTopicSubscription";
  static final String QUEUE = REGION + "Queue";
  static final String ADD = "add(L" + REGION + "MessageReference;)";
  static final String SUBSCRIBE =
      "add(L" + ROOT + "broker/ConnectionContext;L" + REGION + "Destination;)";
  static final String SET_MESSAGE = "MessageDispatch.setMessage(";
  static final String PULL =
      "pullMessage(L" + ROOT + "broker/ConnectionContext;L" + ROOT + "command/MessagePull;)";
  static final String QUEUE_PASS = "doActualDispatch(L" + REGION + "cursors/PendingList;)";
  static final String TRANSPORT = ROOT + "transport/";
  static final String SELECTION = TRANSPORT + "nio/SelectorSelection";
  static final String KAHADB = ROOT + "store/kahadb/";
  static final String ACKNOWLEDGE =
      "acknowledge(L" + ROOT + "broker/ConnectionContext;L" + ROOT + "command/MessageAck;)";
  static final String ACKNOWLEDGE_ONE =
      ACKNOWLEDGE.replace(")", "L" + REGION + "MessageReference;)");
  static final String EXPIRED =
      "messageExpired(L" + ROOT + "broker/ConnectionContext;L" + REGION + "Subscription;";
  static final String PAGE_IN = "doPageInForDispatch(ZZI)";
  static final String READ = "SocketChannel.read(Ljava/nio/ByteBuffer;)";
  static final String NEXT = "PendingMessageCursor.next()";

  private static final List<Hook> HOOKS =
      Hook.all(
          Arrays.asList(
              onEntry(ROOT + "broker/BrokerService", "start()", "BrokerHooks.starting"),
              onEntry(
                  ROOT + "network/DemandForwardingBridgeSupport",
                  "startLocalBridge()",
                  "BrokerHooks.bridgeStarting"),
              insteadOf(
                  "Message.setBrokerPath(",
                  ROOT + "network/DemandForwardingBridgeSupport",
                  "configureMessage(",
                  "LinkMark.setPathAndMark"),
              onEntry(
                  REGION + "AbstractSubscription", SUBSCRIBE, "dispatch.ConsumerHooks.subscribing"),
              onEntry(TOPIC, "destroy()", "dispatch.ConsumerHooks.closing"),
              onEntry(REGION + "QueueSubscription", "destroy()", "dispatch.ConsumerHooks.closing"),
              onEntry(TOPIC, ACKNOWLEDGE, "dispatch.ConsumerHooks.acknowledging"),
              onEntry(PREFETCH, ACKNOWLEDGE, "dispatch.ConsumerHooks.acknowledging"),

              // Settlements.
              onEntry(
                  REGION + "QueueSubscription",
                  ACKNOWLEDGE_ONE,
                  "dispatch.SettlementHooks.acknowledging"),
              onEntry(DURABLE, ACKNOWLEDGE_ONE, "dispatch.SettlementHooks.acknowledging"),
              onEntry(TOPIC, ACKNOWLEDGE, "dispatch.SettlementHooks.acknowledging"),
              onEntry(PREFETCH, ACKNOWLEDGE, "dispatch.SettlementHooks.acknowledgingExpired"),
              insteadOf(
                  "MessageAck.isPoisonAck()",
                  PREFETCH,
                  ACKNOWLEDGE,
                  "dispatch.OutageHooks.makesDeadLetters"),
              onEntry(
                  REGION + "QueueSubscription",
                  "isDropped(",
                  "dispatch.SettlementHooks.checkingDropped"),
              onEntry(QUEUE, EXPIRED, "dispatch.SettlementHooks.expiring"),
              onEntry(REGION + "Topic", EXPIRED, "dispatch.SettlementHooks.expiring"),
              onEntry(DURABLE, "deactivate(ZJ)", "dispatch.SettlementHooks.deactivating"),

              // Subscriber caps.
              insteadOf(
                  "Region.addConsumer(",
                  REGION + "RegionBroker",
                  "addConsumer(",
                  "CapHooks.addIfAdmitted"),
              insteadOf(
                  "Region.removeConsumer(",
                  REGION + "RegionBroker",
                  "removeConsumer(",
                  "CapHooks.remove")),
          OrderHookList.HOOKS,
          DropHookList.HOOKS,
          ShapeHookList.HOOKS,
          Arrays.asList(
              // Producers.
              insteadOf(
                  "Broker.send(",
                  ROOT + "broker/TransportConnection",
                  "processMessage(",
                  "ingress.SendHooks.send"),
              unless(
                  ROOT + "broker/TransportConnection",
                  "stopAsync()",
                  "ingress.ClosingHooks.finishesReadingFirst"),
              insteadOf(
                  "TransportConnection.stopAsync(Ljava/lang/Throwable;)",
                  REGION + "RegionBroker",
                  "addConnection(",
                  "ingress.ClosingHooks.stealLink"),
              onEntry(
                  ROOT + "broker/BrokerService", "stop()", "ingress.ClosingHooks.brokerStopping"),
              onEntry(TRANSPORT + "tcp/TcpTransport", "doRun()", "ingress.ReadHooks.reading"),
              insteadOf(
                  "SelectorManager$Listener.onSelect(",
                  SELECTION,
                  "onSelect()",
                  "ingress.ReadHooks.select"),
              insteadOf(
                  "SelectorWorker.addIoTask(",
                  SELECTION,
                  "enable()",
                  "ingress.ReadHooks.enableUnlessPaused"),
              insteadOf(
                  READ,
                  TRANSPORT + "nio/NIOTransport",
                  "readFromBuffer()",
                  "ingress.ReadHooks.readWhole"),
              insteadOf(
                  READ,
                  TRANSPORT + "nio/NIOSSLTransport",
                  "secureRead(",
                  "ingress.ReadHooks.readWhole"),
              insteadOf(
                  READ,
                  TRANSPORT + "amqp/AmqpNioTransport",
                  "serviceRead()",
                  "ingress.ReadHooks.read",
                  OPTIONAL_CLASS),
              insteadOf(
                  READ,
                  TRANSPORT + "mqtt/MQTTNIOTransport",
                  "serviceRead()",
                  "ingress.ReadHooks.read",
                  OPTIONAL_CLASS),
              insteadOf(
                  READ,
                  TRANSPORT + "stomp/StompNIOTransport",
                  "serviceRead()",
                  "ingress.ReadHooks.read",
                  OPTIONAL_CLASS),

              // Topics, durable subscriptions and browsers.
              insteadOf(
                  "PendingMessageCursor.isEmpty()",
                  TOPIC,
                  ADD,
                  "dispatch.CursorHooks.isEmptyAndAdmits",
                  FIRST_CALL_ONLY,
                  WITH_ARGUMENTS),
              insteadOf(
                  NEXT,
                  TOPIC,
                  "dispatchMatched()",
                  "dispatch.CursorHooks.nextIfAdmitted",
                  NULL_ENDS_LOOP),
              insteadOf(
                  NEXT,
                  PREFETCH,
                  "dispatchPending()",
                  "dispatch.CursorHooks.nextIfAdmitted",
                  NULL_ENDS_LOOP),
              insteadOf(
                  "DurableTopicSubscription.dispatchPending()",
                  DURABLE,
                  "onUsageChanged(",
                  "dispatch.CursorHooks.dispatchUnlessHeld"),
              unless(REGION + "Topic", EXPIRED, "dispatch.WildcardExpiryHooks.putsOff"),
              // Queues.
              onEntry(QUEUE, QUEUE_PASS, "dispatch.QueueHooks.passStarting"),
              onEntry(QUEUE, "resumeDispatch()", "dispatch.QueueHooks.resuming"),
              insteadOf("Set.contains(", QUEUE, QUEUE_PASS, "dispatch.QueueHooks.isOutOfThisPass"),
              insteadOf(
                  "QueueDispatchSelector.canSelect(",
                  QUEUE,
                  QUEUE_PASS,
                  "dispatch.QueueHooks.selectsAndAdmits"),
              // The order of a producer's messages on a bridge, across destinations.
              onEntry(QUEUE, "doMessageSend(", "dispatch.BridgeOrder.queueing"),
              onEntry(REGION + "Topic", "doMessageSend(", "dispatch.BridgeOrder.publishing"),
              onEntry(TOPIC, ADD, "dispatch.BridgeOrder.adding"),
              onEntry(DURABLE, ADD, "dispatch.BridgeOrder.adding"),
              insteadOf(
                  "Connection.dispatchAsync(",
                  TOPIC,
                  "dispatch(",
                  "dispatch.BridgeOrder.sendAsync",
                  WITH_ARGUMENTS),
              insteadOf(
                  "Connection.dispatchSync(",
                  TOPIC,
                  "dispatch(",
                  "dispatch.BridgeOrder.sendSync",
                  WITH_ARGUMENTS),
              insteadOf(
                  "Connection.dispatchAsync(",
                  PREFETCH,
                  "dispatch(",
                  "dispatch.BridgeOrder.sendAsync",
                  WITH_ARGUMENTS),
              insteadOf(
                  "Connection.dispatchSync(",
                  PREFETCH,
                  "dispatch(",
                  "dispatch.BridgeOrder.sendSync",
                  WITH_ARGUMENTS),

              // Prefetch 0.
              onEntry(TOPIC, PULL, "dispatch.PullHooks.pulling"),
              onEntry(PREFETCH, PULL, "dispatch.PullHooks.pulling"),
              insteadOf(
                  "MessagePull.getTimeout()",
                  TOPIC,
                  PULL,
                  "dispatch.PullHooks.timeout",
                  FIRST_CALL_ONLY),
              insteadOf(
                  "MessagePull.getTimeout()",
                  PREFETCH,
                  PULL,
                  "dispatch.PullHooks.timeout",
                  FIRST_CALL_ONLY),
              insteadOf(
                  "PrefetchSubscription." + ADD, PREFETCH, PULL, "dispatch.PullHooks.replyEmpty"),
              insteadOf(
                  "PrefetchSubscription." + ADD,
                  PREFETCH,
                  "pullTimeout(",
                  "dispatch.PullHooks.replyEmpty"),
              // Slow-consumer handling.
              insteadOf(
                  "PendingMessageCursor.size()",
                  TOPIC,
                  ADD,
                  "dispatch.SlownessHooks.backlogOfItsOwn"),
              insteadOf(
                  "TopicSubscription.isSlowConsumer()",
                  TOPIC,
                  ADD,
                  "dispatch.SlownessHooks.needsNoMark"),
              insteadOf(
                  "PrefetchSubscription.isSlowConsumer()",
                  PREFETCH,
                  "dispatchPending()",
                  "dispatch.SlownessHooks.needsNoMark"),
              insteadOf(
                  "PrefetchSubscription.isSlowConsumer()",
                  QUEUE,
                  QUEUE_PASS,
                  "dispatch.SlownessHooks.needsNoMark",
                  OPTIONAL),
              insteadOf(
                  "Subscription.getTimeOfLastMessageAck()",
                  REGION + "policy/AbortSlowAckConsumerStrategy",
                  "updateSlowConsumersList(",
                  "dispatch.SlownessHooks.lastAckOrHold")));

  @Override
  public String describe(ClassLoader host) {
    String version = null;
    try (InputStream in = host.getResourceAsStream(ROOT + "version.txt")) {
      version = in == null ? null : new BufferedReader(new InputStreamReader(in, UTF_8)).readLine();
    } catch (IOException unreadable) {
      // It then counts as the newest release.
    }
    return "ActiveMQ Classic " + (version == null ? "of unknown version" : version.trim());
  }

  @Override
  public List<Hook> hooks() {
    return HOOKS;
  }

  @Override
  public List<String> optionalModules() {
    return Collections.singletonList(ROOT + "store/jdbc/JDBCPersistenceAdapter");
  }

  @Override
  public List<String> backports() {
    return Collections.singletonList("ClassicBackports");
  }

  @Override
  public String adapterPackage() {
    return "sluice.agent.classic.adapter";
  }
}
