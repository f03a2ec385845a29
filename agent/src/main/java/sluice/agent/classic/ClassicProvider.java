package sluice.agent.classic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static sluice.agent.weave.Hook.Trait.FIRST_CALL_ONLY;
import static sluice.agent.weave.Hook.Trait.NULL_ENDS_LOOP;
import static sluice.agent.weave.Hook.Trait.OPTIONAL;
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
  private static final String QUEUE = REGION + "Queue";
  private static final String ADD = "add(L" + REGION + "MessageReference;)";
  private static final String PULL =
      "pullMessage(L" + ROOT + "broker/ConnectionContext;L" + ROOT + "command/MessagePull;)";
  private static final String QUEUE_PASS = "doActualDispatch(L" + REGION + "cursors/PendingList;)";
  private static final String NEXT = "PendingMessageCursor.next()";

  private static final List<Hook> HOOKS =
      Collections.unmodifiableList(
          Arrays.asList(
              onEntry(ROOT + "broker/BrokerService", "start()", "BrokerHooks.starting"),
              onEntry(
                  REGION + "RegionBroker",
                  "send(L" + ROOT + "broker/ProducerBrokerExchange;L" + ROOT + "command/Message;)",
                  "BrokerHooks.sending"),
              onEntry(
                  ROOT + "network/DemandForwardingBridgeSupport",
                  "startLocalBridge()",
                  "BrokerHooks.bridgeStarting"),
              onEntry(
                  REGION + "AbstractSubscription",
                  "add(L" + ROOT + "broker/ConnectionContext;L" + REGION + "Destination;)",
                  "BrokerHooks.subscribing"),
              onEntry(TOPIC, "destroy()", "BrokerHooks.closing"),
              onEntry(REGION + "QueueSubscription", "destroy()", "BrokerHooks.closing"),
              // Topics, durable subscriptions and browsers.
              insteadOf(
                  "PendingMessageCursor.isEmpty()",
                  TOPIC,
                  ADD,
                  "CursorHooks.isEmptyAndAdmits",
                  FIRST_CALL_ONLY,
                  WITH_ARGUMENTS),
              insteadOf(
                  NEXT, TOPIC, "dispatchMatched()", "CursorHooks.nextIfAdmitted", NULL_ENDS_LOOP),
              insteadOf(
                  NEXT,
                  PREFETCH,
                  "dispatchPending()",
                  "CursorHooks.nextIfAdmitted",
                  NULL_ENDS_LOOP),
              insteadOf(
                  "DurableTopicSubscription.dispatchPending()",
                  REGION + "DurableTopicSubscription",
                  "onUsageChanged(",
                  "CursorHooks.dispatchUnlessHeld"),
              // Queues.
              onEntry(QUEUE, QUEUE_PASS, "QueueHooks.passStarting"),
              insteadOf("Set.contains(", QUEUE, QUEUE_PASS, "QueueHooks.isOutOfThisPass"),
              insteadOf(
                  "QueueDispatchSelector.canSelect(",
                  QUEUE,
                  QUEUE_PASS,
                  "QueueHooks.selectsAndAdmits"),
              // Prefetch 0.
              onEntry(TOPIC, PULL, "PullHooks.pulling"),
              onEntry(PREFETCH, PULL, "PullHooks.pulling"),
              insteadOf(
                  "MessagePull.getTimeout()", TOPIC, PULL, "PullHooks.timeout", FIRST_CALL_ONLY),
              insteadOf(
                  "MessagePull.getTimeout()", PREFETCH, PULL, "PullHooks.timeout", FIRST_CALL_ONLY),
              insteadOf("PrefetchSubscription." + ADD, PREFETCH, PULL, "PullHooks.replyEmpty"),
              insteadOf(
                  "PrefetchSubscription." + ADD, PREFETCH, "pullTimeout(", "PullHooks.replyEmpty"),
              // Slow-consumer handling.
              insteadOf(
                  "TopicSubscription.isSlowConsumer()", TOPIC, ADD, "SlownessHooks.needsNoMark"),
              insteadOf(
                  "PrefetchSubscription.isSlowConsumer()",
                  PREFETCH,
                  "dispatchPending()",
                  "SlownessHooks.needsNoMark"),
              insteadOf(
                  "PrefetchSubscription.isSlowConsumer()",
                  QUEUE,
                  QUEUE_PASS,
                  "SlownessHooks.needsNoMark",
                  OPTIONAL),
              insteadOf(
                  "Subscription.getTimeOfLastMessageAck()",
                  REGION + "policy/AbortSlowAckConsumerStrategy",
                  "updateSlowConsumersList(",
                  "SlownessHooks.lastAckOrHold")));

  /** The name and version of the broker in this loader. */
  public static String nameIn(ClassLoader host) {
    String version = null;
    try (InputStream in = host.getResourceAsStream(ROOT + "version.txt")) {
      version = in == null ? null : new BufferedReader(new InputStreamReader(in, UTF_8)).readLine();
    } catch (IOException e) {
      Log.fault("reading the broker's version", e);
    }
    return "ActiveMQ Classic " + (version == null ? "of unknown version" : version.trim());
  }

  @Override
  public String describe(ClassLoader host) {
    return nameIn(host);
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
