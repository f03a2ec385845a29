package sluice.agent.classic;

import static sluice.agent.classic.ClassicInstrumentation.ACKNOWLEDGE;
import static sluice.agent.classic.ClassicInstrumentation.ADD;
import static sluice.agent.classic.ClassicInstrumentation.DURABLE;
import static sluice.agent.classic.ClassicInstrumentation.KAHADB;
import static sluice.agent.classic.ClassicInstrumentation.PAGE_IN;
import static sluice.agent.classic.ClassicInstrumentation.PREFETCH;
import static sluice.agent.classic.ClassicInstrumentation.QUEUE;
import static sluice.agent.classic.ClassicInstrumentation.REGION;
import static sluice.agent.classic.ClassicInstrumentation.ROOT;
import static sluice.agent.classic.ClassicInstrumentation.TOPIC;
import static sluice.agent.instrument.Hook.Trait.FIRST_CALL_ONLY;
import static sluice.agent.instrument.Hook.Trait.OPTIONAL_CLASS;
import static sluice.agent.instrument.Hook.Trait.WITH_ARGUMENTS;
import static sluice.agent.instrument.Hook.insteadOf;
import static sluice.agent.instrument.Hook.onEntry;

import java.util.Arrays;
import java.util.List;
import sluice.agent.instrument.Hook;

/** The hooks in ActiveMQ Classic that sort a backlog. */
final class OrderHookList {
  static final List<Hook> HOOKS =
      Arrays.asList(
          onEntry(QUEUE, "doMessageSend(", "order.QueueOrderHooks.arriving"),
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
          insteadOf(
              "PendingMessageCursor.reset()",
              QUEUE,
              PAGE_IN,
              "order.QueueOrderHooks.resetForPageIn",
              WITH_ARGUMENTS),
          insteadOf(
              "PendingList.iterator()",
              QUEUE,
              ClassicInstrumentation.QUEUE_PASS,
              "order.QueueOrderHooks.toOffer"),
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
          insteadOf(
              "MessageRecoveryListener.hasSpace()",
              ROOT + "store/jdbc/JDBCTopicMessageStore$LastRecoveredAwareListener",
              "recoverMessage(",
              "order.JdbcHooks.hasSpaceElseEnds",
              OPTIONAL_CLASS),
          onEntry(PREFETCH, ACKNOWLEDGE, "order.RedeliveryHooks.acknowledging"),
          onEntry(DURABLE, "deactivate(ZJ)", "order.RedeliveryHooks.closing"),
          insteadOf(
              "MessageId.getBrokerSequenceId()",
              DURABLE,
              "deactivate(ZJ)",
              "order.RedeliveryHooks.arrival"),
          insteadOf(
                  "PendingMessageCursor.rollback(",
                  DURABLE,
                  "deactivate(ZJ)",
                  "order.RedeliveryHooks.forgetUnlessKept")
              .since("5.15"),
          insteadOf(
              "QueueDispatchPendingList.addForRedelivery(",
              QUEUE,
              "removeSubscription(",
              "dispatch.SettlementHooks.returning",
              WITH_ARGUMENTS));

  private OrderHookList() {}
}
