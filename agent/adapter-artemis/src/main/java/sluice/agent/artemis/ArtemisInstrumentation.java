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
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import sluice.agent.instrument.BrokerInstrumentation;
import sluice.agent.instrument.Hook;

/** Lists every place where Sluice hooks into the Artemis broker's code. */
public final class ArtemisInstrumentation implements BrokerInstrumentation {
  static final String ROOT = "org/apache/activemq/artemis/";
  static final String SERVER = ROOT + "core/server/";
  static final String CONSUMER = SERVER + "impl/ServerConsumerImpl";
  static final String LARGE_MESSAGE = CONSUMER + "$CoreLargeMessageDeliverer";
  static final String LARGE_BODY = ROOT + "core/persistence/impl/journal/LargeBody";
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

  private static final List<Hook> HOOKS =
      Hook.all(
          Arrays.asList(
              onEntry(SERVER + "impl/ActiveMQServerImpl", "start()", "BrokerHooks.starting"),
              onEntry(CONSUMER, "promptDelivery()", "dispatch.ConsumerHooks.ready"),
              onEntry(CONSUMER, "removeItself()", "dispatch.ConsumerHooks.closing"),
              onEntry(
                  CONSUMER + "$ServerConsumerMetrics",
                  "addAcknowledge(",
                  "dispatch.ConsumerHooks.acknowledged"),
              onEntry(CONSUMER, FORCE, "dispatch.ConsumerHooks.forcing"),

              // Settlements.
              onEntry(
                  QUEUE,
                  "postAcknowledge(" + REFERENCE + "L" + SERVER + "impl/AckReason;Z)",
                  "dispatch.SettlementHooks.acknowledged"),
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
              insteadOf(ACCEPTS, BINDINGS, "getNextBinding(", "cluster.RoutingHooks.acceptsNew"),
              insteadOf(ACCEPTS, BINDINGS, "redistribute(", "cluster.RoutingHooks.acceptsWaiting"),
              insteadOf(
                  "Message.copy(J)",
                  BINDINGS,
                  "redistribute(",
                  "cluster.RoutingHooks.copyWithAge",
                  WITH_ARGUMENTS),
              // A large message's body stays until the last address has finished with it.
              insteadOf(
                  "PostOfficeImpl.processRoute(",
                  ROOT + "core/postoffice/impl/PostOfficeImpl",
                  "route(",
                  "SharedBodyHooks.route"),
              insteadOf(
                  "LargeServerMessage.deleteFile()",
                  ROOT + "core/paging/impl/Page",
                  "delete(",
                  "SharedBodyHooks.deleteIfUnused"),
              onEntry(LARGE_BODY, "releaseComplete()", "SharedBodyHooks.released"),
              onEntry(LARGE_BODY, "deleteFile()", "SharedBodyHooks.forget"),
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
              onEntry(PACKETS, "closeExecutors()", "ingress.SendHooks.closing"),
              unless(PACKETS, "onMessagePacket(", "ingress.SendHooks.takesPacket"),
              onEntryIfPresent(
                  PACKETS, "internaltransferConnection(", "ingress.SendHooks.reattaching")),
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
                  OPTIONAL_CLASS),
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
      // The version is only for the log.
    }
    return "Artemis " + version.getProperty("activemq.version.versionName", "of unknown version");
  }

  @Override
  public List<Hook> hooks() {
    return HOOKS;
  }

  @Override
  public String adapterPackage() {
    return "sluice.agent.artemis.adapter";
  }
}
