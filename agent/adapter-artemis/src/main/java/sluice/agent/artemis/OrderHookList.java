package sluice.agent.artemis;

import static sluice.agent.artemis.ArtemisInstrumentation.CONSUMER;
import static sluice.agent.artemis.ArtemisInstrumentation.OLD_SETTLED;
import static sluice.agent.artemis.ArtemisInstrumentation.QUEUE;
import static sluice.agent.artemis.ArtemisInstrumentation.ROOT;
import static sluice.agent.artemis.ArtemisInstrumentation.SETTLED;
import static sluice.agent.instrument.Hook.Trait.WITH_ARGUMENTS;
import static sluice.agent.instrument.Hook.insteadOf;
import static sluice.agent.instrument.Hook.onEntry;

import java.util.Arrays;
import java.util.List;
import sluice.agent.instrument.Hook;

/** The Artemis hooks that sort the messages waiting in a queue. */
final class OrderHookList {
  static final List<Hook> HOOKS =
      Arrays.asList(
          onEntry(QUEUE, "refRemoved(", "order.OrderHooks.removed"),
          onEntry(QUEUE, "deliver()", "order.OrderHooks.delivering"),
          insteadOf(
              "PriorityLinkedList.iterator()", QUEUE, "deliver()", "order.OrderHooks.toOffer"),
          insteadOf(
              "ReentrantLock.tryLock()",
              QUEUE,
              "deliverDirect(",
              "order.OrderHooks.locksForDirectDelivery"),
          insteadOf(
              "PriorityLinkedList.addTail(", QUEUE, "internalAddTail(", "order.OrderHooks.addTail"),
          insteadOf(
              "PriorityLinkedList.addHead(", QUEUE, "internalAddHead(", "order.OrderHooks.addHead"),
          insteadOf(
              "PriorityLinkedList.addSorted(",
              QUEUE,
              "internalAddSorted(",
              "order.OrderHooks.addSorted"),
          onEntry(QUEUE, SETTLED, "order.OrderHooks.acknowledged").since("2.24"),
          onEntry(QUEUE, OLD_SETTLED, "order.OrderHooks.acknowledged").before("2.24"),
          insteadOf(
              "StorageManager.addToPage(",
              ROOT + "core/postoffice/impl/PostOfficeImpl",
              "processRoute(",
              "drop.ArrivalHooks.addToPage"),
          insteadOf(
                  "SizeAwareMetric.getSize()",
                  QUEUE,
                  "needsDepage()",
                  "order.DepageMetricHooks.bytesInMemory")
              .since("2.24"),
          insteadOf(
                  "SizeAwareMetric.getElements()",
                  QUEUE,
                  "needsDepage()",
                  "order.DepageMetricHooks.messagesInMemory")
              .since("2.24"),
          insteadOf(
                  "AtomicInteger.get()", QUEUE, "needsDepage()", "order.DepageHooks.bytesInMemory")
              .before("2.24"),
          insteadOf(
                  "PriorityLinkedList.size()",
                  QUEUE,
                  "needsDepage()",
                  "order.DepageHooks.messagesInLists")
              .since("2.25"),
          insteadOf(
                  "PriorityLinkedList.size()",
                  QUEUE,
                  "needsDepage()",
                  "order.DepageHooks.messagesInLists")
              .before("2.24"),
          insteadOf(
                  "PriorityLinkedList.setNodeStore(L" + ROOT + "utils/collections/NodeStore;",
                  QUEUE,
                  "checkIDSupplier(",
                  "order.MirrorHooks.indexEachList",
                  Hook.Trait.WITH_ARGUMENTS,
                  Hook.Trait.OPTIONAL)
              .since("2.30"),
          insteadOf(
                  "PriorityLinkedList.setNodeStore(",
                  QUEUE,
                  "checkIDSupplier(",
                  "order.OldMirrorHooks.indexEachList")
              .since("2.18")
              .before("2.30"),
          insteadOf(
              "PageTransactionInfo.deliverAfterCommit(",
              ROOT + "core/paging/cursor/impl/PageSubscriptionImpl$CursorIterator",
              "moveNext()",
              "order.LateCommitHooks.defers"),
          insteadOf(
                  "PagingStore.depage()",
                  ROOT + "core/paging/cursor/impl/PageCursorProviderImpl",
                  "cleanupRegularStream(",
                  "order.PageCleanUpHooks.takeFirstUnlessAwaited")
              .since("2.40"),
          insteadOf(
                  "PagingStore.destroy()",
                  ROOT + "core/paging/impl/PagingManagerImpl",
                  "deletePageStore(",
                  "order.PageCleanUpHooks.destroyAndEndWrites")
              .since("2.40"),
          insteadOf(
                  "Function.apply(",
                  CONSUMER,
                  "scanDeliveringReferences(",
                  "order.RedeliveryHooks.isBoundary",
                  WITH_ARGUMENTS)
              .before("2.31"),
          onEntry(CONSUMER, "cancelRefs(ZZ", "order.RedeliveryHooks.givingBack").before("2.31"),
          insteadOf(
                  "SessionCallback.updateDeliveryCountAfterCancel(",
                  CONSUMER,
                  "updateDeliveryCountForCanceledRef(",
                  "order.RedeliveryHooks.wasSeen")
              .before("2.31"),
          insteadOf("ReentrantLock.lock()", QUEUE, "iterQueue(", "order.PurgeHooks.lockAndList"),
          insteadOf(
              "PageSubscription.destroy()",
              QUEUE,
              "destroyPaging()",
              "order.PagingHooks.destroyAndSettle"));

  private OrderHookList() {}
}
