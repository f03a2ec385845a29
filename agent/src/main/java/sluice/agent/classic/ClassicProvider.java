package sluice.agent.classic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static sluice.agent.weave.Hook.Trait.FIRST_CALL_ONLY;
import static sluice.agent.weave.Hook.Trait.NULL_ENDS_LOOP;
import static sluice.agent.weave.Hook.Trait.OPTIONAL;
import static sluice.agent.weave.Hook.Trait.OPTIONAL_CLASS;
import static sluice.agent.weave.Hook.Trait.WITH_ARGUMENTS;
import static sluice.agent.weave.Hook.insteadOf;
import static sluice.agent.weave.Hook.onEntry;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import sluice.agent.runtime.Log;
import sluice.agent.weave.Hook;
import sluice.agent.weave.Provider;

/** Every place where ActiveMQ Classic is hooked. */
public final class ClassicProvider implements Provider {
  private static final String ROOT = "org/apache/activemq/";
  private static final String REGION = ROOT + "broker/region/";
  private static final String TOPIC = REGION + "TopicSubscription";
  private static final String PREFETCH = REGION + "PrefetchSubscription";
  private static final String DURABLE = REGION + "DurableTopicSubscription";
  private static final String QUEUE = REGION + "Queue";
  private static final String ADD = "add(L" + REGION + "MessageReference;)";
  private static final String SUBSCRIBE =
      "add(L" + ROOT + "broker/ConnectionContext;L" + REGION + "Destination;)";
  private static final String SET_MESSAGE = "MessageDispatch.setMessage(";
  private static final String PULL =
      "pullMessage(L" + ROOT + "broker/ConnectionContext;L" + ROOT + "command/MessagePull;)";
  private static final String QUEUE_PASS = "doActualDispatch(L" + REGION + "cursors/PendingList;)";
  private static final String TRANSPORT = ROOT + "transport/";
  private static final String SELECTION = TRANSPORT + "nio/SelectorSelection";
  private static final String KAHADB = ROOT + "store/kahadb/";
  private static final String ACKNOWLEDGE =
      "acknowledge(L" + ROOT + "broker/ConnectionContext;L" + ROOT + "command/MessageAck;)";
  private static final String PAGE_IN = "doPageInForDispatch(ZZI)";
  private static final String READ = "SocketChannel.read(Ljava/nio/ByteBuffer;)";
  private static final String NEXT = "PendingMessageCursor.next()";

  private static final List<Hook> HOOKS =
      Collections.unmodifiableList(
          Arrays.asList(
              onEntry(ROOT + "broker/BrokerService", "start()", "BrokerHooks.starting"),
              onEntry(
                  ROOT + "network/DemandForwardingBridgeSupport",
                  "startLocalBridge()",
                  "BrokerHooks.bridgeStarting"),
              onEntry(
                  REGION + "AbstractSubscription", SUBSCRIBE, "dispatch.ConsumerHooks.subscribing"),
              onEntry(TOPIC, "destroy()", "dispatch.ConsumerHooks.closing"),
              onEntry(REGION + "QueueSubscription", "destroy()", "dispatch.ConsumerHooks.closing"),
              onEntry(TOPIC, ACKNOWLEDGE, "dispatch.ConsumerHooks.acknowledging"),
              onEntry(PREFETCH, ACKNOWLEDGE, "dispatch.ConsumerHooks.acknowledging"),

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
                  "CapHooks.remove"),

              // Overtaking.
              onEntry(QUEUE, PAGE_IN, "order.QueueOrderHooks.pagingIn"),
              insteadOf(
                  "PendingMessageCursor.size()",
                  QUEUE,
                  PAGE_IN,
                  "order.QueueOrderHooks.available",
                  FIRST_CALL_ONLY,
                  WITH_ARGUMENTS),
              insteadOf(
                  "QueueDispatchPendingList.size()",
                  QUEUE,
                  PAGE_IN,
                  "order.QueueOrderHooks.pageFill",
                  FIRST_CALL_ONLY),
              insteadOf(
                  "Queue.isPrioritizedMessages()",
                  QUEUE,
                  "doDispatch(",
                  "order.QueueOrderHooks.mergesFirst"),
              onEntry(QUEUE, "dropMessage(", "order.QueueOrderHooks.dropping"),
              onEntry(TOPIC, ADD, "order.SubscriptionOrderHooks.adding"),
              onEntry(DURABLE, "dispatchPending()", "order.SubscriptionOrderHooks.dispatching"),
              insteadOf(
                  "TopicMessageStore.acknowledge(",
                  REGION + "Topic",
                  "acknowledge(",
                  "order.SubscriptionOrderHooks.acknowledge",
                  WITH_ARGUMENTS),
              insteadOf(
                  "AbstractStoreCursor.recoverMessage(",
                  REGION + "cursors/AbstractStoreCursor",
                  "recoverMessage(L" + ROOT + "command/Message;)",
                  "order.StoreHooks.recoverUnlessAhead"),
              insteadOf(
                  "BTreeIndex.put(",
                  KAHADB + "MessageDatabase",
                  "updateIndex(L"
                      + KAHADB
                      + "disk/page/Transaction;L"
                      + KAHADB
                      + "data/KahaRemoveMessageCommand;",
                  "order.KahaDbHooks.keepFurthest",
                  OPTIONAL_CLASS),
              onEntry(PREFETCH, ACKNOWLEDGE, "order.RedeliveryHooks.acknowledging"),
              onEntry(DURABLE, "deactivate(ZJ)", "order.RedeliveryHooks.closing"),
              insteadOf(
                  "MessageId.getBrokerSequenceId()",
                  DURABLE,
                  "deactivate(ZJ)",
                  "order.RedeliveryHooks.arrival"),
              insteadOf(
                  "QueueDispatchPendingList.addForRedelivery(",
                  QUEUE,
                  "removeSubscription(",
                  "order.ReturnHooks.addInOrder"),
              // Drops.
              onEntry(QUEUE, "start()", "drop.ArrivalHooks.starting"),
              onEntry(QUEUE, "cursorAdd(", "drop.ArrivalHooks.queueing"),
              onEntry(QUEUE, "tryCursorAdd(", "drop.ArrivalHooks.queueing"),
              insteadOf(
                  "PendingMessageCursor.addMessageLast(",
                  QUEUE,
                  "doPendingCursorAdditions()",
                  "drop.ArrivalHooks.add"),
              onEntry(TOPIC, ADD, "drop.ArrivalHooks.adding"),
              onEntry(DURABLE, ADD, "drop.ArrivalHooks.adding"),
              onEntry(DURABLE, SUBSCRIBE, "drop.ArrivalHooks.subscribing"),

              // Shaping.
              insteadOf(SET_MESSAGE, TOPIC, "dispatch(", "dispatch.ShapeHooks.setMessage"),
              insteadOf(
                  SET_MESSAGE,
                  PREFETCH,
                  "createMessageDispatch(",
                  "dispatch.ShapeHooks.setMessage"),
              insteadOf(
                  "Broker.preProcessDispatch(",
                  ROOT + "broker/TransportConnection",
                  "processDispatch(",
                  "dispatch.ShapeHooks.preProcess"),

              // Producers.
              insteadOf(
                  "Broker.send(",
                  ROOT + "broker/TransportConnection",
                  "processMessage(",
                  "ingress.SendHooks.send"),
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
              // Queues.
              onEntry(QUEUE, QUEUE_PASS, "dispatch.QueueHooks.passStarting"),
              insteadOf("Set.contains(", QUEUE, QUEUE_PASS, "dispatch.QueueHooks.isOutOfThisPass"),
              insteadOf(
                  "QueueDispatchSelector.canSelect(",
                  QUEUE,
                  QUEUE_PASS,
                  "dispatch.QueueHooks.selectsAndAdmits"),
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
    } catch (IOException e) {
      Log.fault("reading the broker's version", e);
    }
    return "ActiveMQ Classic " + (version == null ? "of unknown version" : version.trim());
  }

  @Override
  public List<Hook> hooks() {
    return HOOKS;
  }

  @Override
  public String adapterPackage() {
    return "sluice.agent.classic.adapter";
  }
}
