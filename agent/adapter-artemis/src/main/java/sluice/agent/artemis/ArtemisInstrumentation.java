package sluice.agent.artemis;

import static sluice.agent.instrument.Hook.Trait.FIRST_CALL_ONLY;
import static sluice.agent.instrument.Hook.Trait.IN_STATIC_METHOD;
import static sluice.agent.instrument.Hook.Trait.OPTIONAL_CLASS;
import static sluice.agent.instrument.Hook.Trait.WITH_ARGUMENTS;
import static sluice.agent.instrument.Hook.insteadOf;
import static sluice.agent.instrument.Hook.onEntry;
import static sluice.agent.instrument.Hook.onEntryIfPresent;
import static sluice.agent.instrument.Hook.unless;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import sluice.agent.instrument.BrokerInstrumentation;
import sluice.agent.instrument.BrokerRelease;
import sluice.agent.instrument.Hook;

/** Lists every place where Sluice hooks into the Artemis broker's code. */
public final class ArtemisInstrumentation implements BrokerInstrumentation {
  static final String ROOT = "org/apache/activemq/artemis/";
  static final String SERVER = ROOT + "core/server/";
  static final String CONSUMER = SERVER + "impl/ServerConsumerImpl";
  static final String LARGE_MESSAGE = CONSUMER + "$CoreLargeMessageDeliverer";
  static final String QUEUE = SERVER + "impl/QueueImpl";
  static final String SESSION = SERVER + "impl/ServerSessionImpl";
  static final String BRIDGE = SERVER + "cluster/impl/BridgeImpl";
  static final String BINDINGS = ROOT + "core/postoffice/impl/BindingsImpl";
  static final String ACCEPTS = "Binding.isHighAcceptPriority(";
  static final String QUEUE_CONFIGURATION = "L" + ROOT + "api/core/QueueConfiguration;";
  static final String PACKETS = ROOT + "core/protocol/core/ServerSessionPacketHandler";
  static final String AMQP_WRITER = ROOT + "protocol/amqp/proton/AMQPLargeMessageWriter";
  static final String OLD_AMQP_WRITER =
      ROOT + "protocol/amqp/proton/ProtonServerSenderContext$LargeMessageDeliveryContext";
  static final String AMQP_WRITABLE = "AMQPConnectionContext.flowControl(";
  static final String AMQP_FRAME = "Transport.getOutboundFrameSizeLimit()";
  static final String AMQP_ADMITTED = "dispatch.AmqpLargeMessageHooks.isWritableAndAdmitted";
  static final String FORCE = "forceDelivery(JLjava/lang/Runnable;)";
  static final String REFERENCE = "L" + SERVER + "MessageReference;";
  static final String HANDLE = "handle(" + REFERENCE + ")";

  static final String SETTLED = "postAcknowledge(" + REFERENCE + "L" + SERVER + "impl/AckReason;Z)";
  static final String OLD_SETTLED =
      "postAcknowledge(" + REFERENCE + "L" + SERVER + "impl/AckReason;)";
  static final String POST_OFFICE = ROOT + "core/postoffice/impl/PostOfficeImpl";
  private static final String OPENWIRE_SESSION = ROOT + "core/protocol/openwire/amq/AMQSession";
  private static final String SET_AUTO_READ = "Connection.setAutoRead(Z)";
  private static final String NOTE_AUTO_READ = "ingress.BlockedReadHooks.setAutoRead";
  private static final String TAKE_FIRST = "dispatch.ConsumerHooks.takeFirst";
  private static final String TAKE = "dispatch.ConsumerHooks.take";
  private static final String COPY_WITH_AGE = "cluster.RedistributionHooks.copyWithAge";

  private static final List<Hook> HOOKS =
      Hook.all(
          Arrays.asList(
              onEntry(SERVER + "impl/ActiveMQServerImpl", "start()", "BrokerHooks.starting"),
              onEntry(CONSUMER, "promptDelivery()", "dispatch.ConsumerHooks.ready"),
              onEntry(CONSUMER, "removeItself()", "dispatch.ConsumerHooks.closing"),
              onEntry(
                      CONSUMER + "$ServerConsumerMetrics",
                      "addAcknowledge(",
                      "dispatch.ConsumerHooks.acknowledged")
                  .since("2.28"),
              insteadOf("Deque.poll()", CONSUMER, "acknowledge(", TAKE_FIRST).before("2.28"),
              insteadOf("Deque.poll()", CONSUMER, "removeReferenceByID(", TAKE_FIRST)
                  .before("2.28"),
              insteadOf("Iterator.remove()", CONSUMER, "removeDeliveringRefById(", TAKE)
                  .before("2.28"),
              insteadOf("Iterator.remove()", CONSUMER, "scanDeliveringReferences(", TAKE)
                  .before("2.28"),
              insteadOf(
                      "Queue.expire(",
                      ROOT + "core/protocol/openwire/amq/AMQConsumer",
                      "acknowledge(",
                      "dispatch.ExpiryHooks.expire",
                      OPTIONAL_CLASS)
                  .before("2.18"),
              onEntry(CONSUMER, FORCE, "dispatch.ConsumerHooks.forcing"),
              insteadOf(
                      "Channel.send(",
                      PACKETS,
                      "doConfirmAndResponse(",
                      "dispatch.CommitHooks.answerIfAwaited",
                      WITH_ARGUMENTS)
                  .since("2.21"),

              // Settlements.
              onEntry(QUEUE, SETTLED, "dispatch.SettlementHooks.acknowledged").since("2.24"),
              onEntry(QUEUE, OLD_SETTLED, "dispatch.SettlementHooks.acknowledged").before("2.24"),
              onEntry(
                  QUEUE,
                  "checkRedelivery(" + REFERENCE + "JZ)",
                  "dispatch.SettlementHooks.redelivering"),
              onEntry(
                  QUEUE,
                  "internalAddHead(" + REFERENCE + ")",
                  "dispatch.SettlementHooks.returning"),
              onEntry(
                  QUEUE,
                  "internalAddSorted(" + REFERENCE + ")",
                  "dispatch.SettlementHooks.returning"),

              // Subscriber caps.
              insteadOf("Queue.addConsumer(", CONSUMER, "<init>(", "CapHooks.addIfAdmitted"),
              onEntry(CONSUMER, "removeItself()", "CapHooks.leaving"),
              onEntry(
                  SESSION, "createQueue(" + QUEUE_CONFIGURATION + ")", "NewSubscriptions.creating"),
              onEntry(
                  SESSION,
                  "createSharedQueue(" + QUEUE_CONFIGURATION + ")",
                  "NewSubscriptions.creatingShared"),

              // The importance code that is stored with a message stays in this broker.
              insteadOf(
                  "ICoreMessage.getPropertyNames()",
                  ROOT + "core/protocol/openwire/OpenWireMessageConverter",
                  "toAMQMessage(",
                  "HiddenPropertyHooks.propertyNames",
                  IN_STATIC_METHOD,
                  OPTIONAL_CLASS),
              insteadOf(
                  "Message.getPropertyNames()",
                  ROOT + "core/protocol/stomp/StompUtils",
                  "copyStandardHeadersFromMessageToFrame(",
                  "HiddenPropertyHooks.propertyNames",
                  IN_STATIC_METHOD,
                  OPTIONAL_CLASS),
              // Links between brokers.
              onEntry(BRIDGE, "beforeForwardingNoCopy(", "LinkMark.forwarding"),
              onEntryIfPresent(
                  ROOT + "protocol/amqp/proton/ProtonAbstractReceiver",
                  "onMessageComplete(",
                  "LinkMark.receivedByAmqp",
                  OPTIONAL_CLASS),
              insteadOf(
                  "Queue.cancel(", BRIDGE, "cancelRefs()", "order.OrderHooks.cancelUnconfirmed"),
              insteadOf(ACCEPTS, BINDINGS, "getNextBinding(", "cluster.RoutingHooks.acceptsNew")
                  .since("2.29"),
              insteadOf(ACCEPTS, BINDINGS, "redistribute(", "cluster.RoutingHooks.acceptsWaiting")
                  .since("2.29"),
              insteadOf("Message.copy(J)", BINDINGS, "redistribute(", COPY_WITH_AGE, WITH_ARGUMENTS)
                  .since("2.29"),
              insteadOf(
                      "Message.copy(J)",
                      POST_OFFICE,
                      "redistribute(",
                      COPY_WITH_AGE,
                      WITH_ARGUMENTS)
                  .before("2.29"),
              // Producers.
              insteadOf(
                  "PostOffice.route(L" + ROOT + "api/core/Message;L" + SERVER + "RoutingContext;Z)",
                  SESSION,
                  "doSend(",
                  "ingress.SendHooks.route"),
              unless(
                  ROOT + "protocol/amqp/broker/AMQPSessionCallback",
                  "flow(",
                  "ingress.SendHooks.putsOffCredit",
                  OPTIONAL_CLASS),
              insteadOf(SET_AUTO_READ, OPENWIRE_SESSION, "send(", NOTE_AUTO_READ, OPTIONAL_CLASS)
                  .before("2.19"),
              insteadOf(
                      SET_AUTO_READ,
                      OPENWIRE_SESSION,
                      "enableAutoReadAndTtl()",
                      NOTE_AUTO_READ,
                      OPTIONAL_CLASS)
                  .before("2.19"),
              onEntry(PACKETS, "closeExecutors()", "ingress.SendHooks.closing"),
              unless(PACKETS, "onMessagePacket(", "ingress.SendHooks.takesPacket"),
              onEntryIfPresent(
                  PACKETS, "internaltransferConnection(", "ingress.SendHooks.reattaching")),
          BodyHookList.HOOKS,
          OrderHookList.HOOKS,
          DropHookList.HOOKS,
          ShapeHookList.HOOKS,
          Arrays.asList(
              // Large AMQP messages: the writer since 2.32, and the one before it.
              insteadOf(
                  AMQP_WRITABLE, AMQP_WRITER, "tryDelivering()", AMQP_ADMITTED, OPTIONAL_CLASS),
              insteadOf(
                  AMQP_WRITABLE,
                  AMQP_WRITER,
                  "deliverInitialPacket(",
                  AMQP_ADMITTED,
                  OPTIONAL_CLASS),
              insteadOf(
                  AMQP_FRAME,
                  AMQP_WRITER,
                  "tryDelivering()",
                  "dispatch.AmqpLargeMessageHooks.frameBytes",
                  OPTIONAL_CLASS),
              insteadOf(AMQP_WRITABLE, OLD_AMQP_WRITER, "deliver()", AMQP_ADMITTED, OPTIONAL_CLASS),
              insteadOf(
                      AMQP_WRITABLE,
                      OLD_AMQP_WRITER,
                      "deliverInitialPacket(",
                      AMQP_ADMITTED,
                      OPTIONAL_CLASS)
                  .since("2.19"),
              insteadOf(
                  AMQP_FRAME,
                  OLD_AMQP_WRITER,
                  "deliver()",
                  "dispatch.AmqpLargeMessageHooks.frameBytes",
                  OPTIONAL_CLASS),

              // The gates.
              insteadOf(
                  "SessionCallback.isWritable(",
                  CONSUMER,
                  HANDLE,
                  "dispatch.GateHooks.consumerMaySend",
                  WITH_ARGUMENTS),
              insteadOf(
                  "ClientSessionInternal.isWritable(",
                  BRIDGE,
                  HANDLE,
                  "dispatch.GateHooks.bridgeMaySend",
                  WITH_ARGUMENTS),
              insteadOf(
                  "AtomicInteger.get()",
                  LARGE_MESSAGE,
                  "deliver()",
                  "dispatch.LargeMessageHooks.creditsIfAdmitted",
                  FIRST_CALL_ONLY),
              insteadOf(
                  "Math.min(JJ)",
                  LARGE_MESSAGE,
                  "deliver()",
                  "dispatch.LargeMessageHooks.chunkLength"),
              onEntry(CONSUMER, "receiveCredits(I)", "dispatch.LargeMessageHooks.receivingCredits"),
              onEntry(LARGE_MESSAGE, "finish()", "dispatch.LargeMessageHooks.finishing"),
              // A held consumer is neither out of messages nor slow.
              insteadOf(
                  "Executor.execute(",
                  CONSUMER,
                  FORCE,
                  "dispatch.HeldConsumerHooks.answerWhenNotHeld",
                  FIRST_CALL_ONLY),
              insteadOf(
                  "ServerConsumerImpl.getRate()",
                  SERVER + "impl/QueueImpl$SlowConsumerReaperRunnable",
                  "run()",
                  "dispatch.HeldConsumerHooks.rateUnlessHeld")));

  @Override
  public String describe(ClassLoader host) {
    Properties version = new Properties();
    try (InputStream in = host.getResourceAsStream("activemq-version.properties")) {
      if (in != null) {
        version.load(in);
      }
    } catch (IOException unreadable) {
      // It then counts as the newest release.
    }
    return "Artemis " + version.getProperty("activemq.version.versionName", "of unknown version");
  }

  @Override
  public List<Hook> hooks() {
    return HOOKS;
  }

  @Override
  public List<String> backports() {
    return Arrays.asList(
        "backport.BridgeBackports",
        "backport.ConsumerBackports",
        "backport.MessageBackports",
        "backport.PagingBackports",
        "backport.QueueBackports");
  }

  /** The adapter's {@code ReleaseTraits} has the reasons. */
  @Override
  public List<String> limitations(BrokerRelease release) {
    List<String> limitations = new ArrayList<>();
    if (release.isBefore("2.29")) {
      limitations.add(
          "a cluster deals out messages in turn, also to brokers whose workers are busy; a fleet can prevent that from 2.29 on");
    }
    if (release.isBefore("2.28")) {
      limitations.add("a fleet moves no client to another broker; it can from 2.28 on");
    }
    if (release.isBefore("2.21")) {
      limitations.add("a fleet switches no bridge to another transport; it can from 2.21 on");
    }
    return limitations;
  }

  @Override
  public String adapterPackage() {
    return "sluice.agent.artemis.adapter";
  }
}
