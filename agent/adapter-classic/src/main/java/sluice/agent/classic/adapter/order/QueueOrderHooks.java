package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;
import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.Iterator;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.broker.region.cursors.AbstractPendingMessageCursor;
import org.apache.activemq.broker.region.cursors.OrderedPendingList;
import org.apache.activemq.broker.region.cursors.PendingList;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import org.apache.activemq.broker.region.cursors.PrioritizedPendingList;
import org.apache.activemq.broker.region.cursors.QueueDispatchPendingList;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.MessageLocation;
import sluice.agent.reflect.RequiredMembers;
import sluice.agent.reflect.SideTable;
import sluice.spi.message.Address;
import sluice.spi.order.QueueSorter;
import sluice.spi.order.SortOrder;

/**
 * Hooks that sort a queue from the moment that the policy tells its messages apart. Other queues
 * keep the broker's own cursor and list of paged-in messages.
 */
public final class QueueOrderHooks {
  static final Field CURSOR_LOCK = RequiredMembers.field(Queue.class, "messagesLock");
  static final Field DISPATCH_LOCK =
      RequiredMembers.field(Queue.class, "pagedInPendingDispatchLock");
  static final Field PAGE_AND_REDELIVERIES =
      RequiredMembers.field(Queue.class, "dispatchPendingList");
  static final Field PAGE =
      RequiredMembers.field(QueueDispatchPendingList.class, "pagedInPendingDispatch");
  private static final Method WAKE = RequiredMembers.method(Queue.class, "asyncWakeup");
  private static final SideTable<Queue, QueueSorter> SORTERS = new SideTable<>();

  /** Where the latest message of each queue was sent to, if not to the queue itself. */
  private static final SideTable<Queue, AtomicReference<MessageLocation>> FORWARDED_FROM =
      new SideTable<>();

  private QueueOrderHooks() {}

  /**
   * Notes the destination that a message was first sent to, such as a virtual topic. Its policy
   * then sorts the queue from the first message on, also while there is no consumer.
   */
  public static void arriving(Queue queue, ProducerBrokerExchange exchange, Message message) {
    try {
      ActiveMQDestination name = queue.getActiveMQDestination();
      if (!RUNTIME.features().sorts()
          || (message.getOriginalDestination() == null && name.equals(message.getDestination()))) {
        return;
      }
      AtomicReference<MessageLocation> latest = FORWARDED_FROM.get(queue);
      if (latest == null) {
        latest = FORWARDED_FROM.put(queue, null, new AtomicReference<>(new MessageLocation(name)));
      }
      MessageLocation before = requireNonNull(latest.get());
      MessageLocation where = before.locate(message, name);
      if (where != before) {
        meet(queue, where.address);
        latest.set(where);
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
  }

  /** Notes that the queue has a message that was sent to another destination. */
  public static void meet(Queue queue, Address address) {
    sorterOf(queue).noteAddress(address);
  }

  /** See {@link QueueSorter#allowScheduling}. It takes effect at the queue's next page-in. */
  public static void allowScheduling(Queue queue, boolean allowed) {
    QueueSorter sorter = allowed ? SORTERS.get(queue) : sorterOf(queue);
    if (sorter != null) {
      sorter.allowScheduling(allowed);
    }
  }

  public static void pagingIn(Queue queue, boolean force, boolean processExpired, int pageSize) {
    try {
      PendingMessageCursor cursor = queue.getMessages();
      if (cursor instanceof SortedCursor) {
        SortOrder order = ((SortedCursor) cursor).sorter().sortOrder();
        if (!((SortedCursor) cursor).isSortedFor(order)) {
          sort(queue, order);
        }
        if (((SortedCursor) cursor).hasDeepBacklog()) {
          stepThroughDeepBacklog(queue, (SortedCursor) cursor);
        }
      } else if (RUNTIME.features().sorts() && sorterOf(queue).sortOrder().changesOrder()) {
        sort(queue, sorterOf(queue).sortOrder());
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
  }

  /** How many the queue will page in, at most. */
  public static int available(
      PendingMessageCursor cursor,
      Queue queue,
      boolean force,
      boolean processExpired,
      int pageSize) {
    SortedPage page = force || !(cursor instanceof SortedCursor) ? null : pageOf(queue);
    try {
      if (page != null) {
        return ((SortedCursor) cursor).dueFor(page, pageSize);
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
    return cursor.size();
  }

  /**
   * How many paged-in messages count toward the page size. A full page does not stop a sorted queue
   * from paging in; {@link #available} has decided that.
   */
  public static int pageFill(QueueDispatchPendingList list, Queue queue) {
    try {
      if (SortedDispatch.schedulerOf(queue) != null) {
        return 0; // What consumers gave back may have to wait, too.
      }
    } catch (Throwable fault) {
      LOG.fault("scheduling a queue", fault);
    }
    return isSorted(queue) ? list.size() - requireNonNull(pageOf(queue)).size() : list.size();
  }

  /** Begins the iteration of a page-in. */
  public static void resetForPageIn(
      PendingMessageCursor cursor,
      Queue queue,
      boolean force,
      boolean processExpired,
      int pageSize) {
    cursor.reset();
    try {
      if (!force && cursor instanceof SortedCursor && ((SortedCursor) cursor).isScheduled()) {
        ((SortedCursor) cursor).chooseForPageIn(requireNonNull(pageOf(queue)), pageSize);
      }
    } catch (Throwable fault) {
      LOG.fault("scheduling a queue", fault);
    }
  }

  /** The messages that a dispatch pass offers to the consumers, in order. */
  public static Iterator<MessageReference> toOffer(PendingList list, Queue queue) {
    try {
      PendingMessageCursor cursor = queue.getMessages();
      if (cursor instanceof SortedCursor) {
        if (((SortedCursor) cursor).pageIns.holdsUpDispatch()) {
          return Collections.emptyIterator();
        }
        QueueSchedule schedule = ((SortedCursor) cursor).buffer.schedule;
        if (list instanceof QueueDispatchPendingList) {
          schedule.beginPass((QueueDispatchPendingList) list);
        }
        if (schedule.isActive()) {
          return new ScheduledPass((SortedCursor) cursor, schedule, list);
        }
      }
    } catch (Throwable fault) {
      LOG.fault("scheduling a queue", fault);
    }
    return list.iterator();
  }

  /**
   * Makes a sorted queue act as a prioritized one, which merges what it paged in with its page
   * before it dispatches. That merge lists this thread's page-in for dispatch, so {@link
   * UnlistedPageIns} must no longer hold up dispatch for it.
   */
  public static boolean mergesFirst(Queue queue, Queue self) {
    PendingMessageCursor cursor = queue.getMessages();
    try {
      if (cursor instanceof SortedCursor) {
        ((SortedCursor) cursor).pageIns.listed();
      }
    } catch (Throwable fault) {
      LOG.fault("waking a sorted queue", fault);
    }
    return queue.isPrioritizedMessages() || isSorted(queue);
  }

  /** The hook for 5.x. */
  public static void dropping(Queue queue, QueueMessageReference message) {
    PendingMessageCursor cursor = queue.getMessages();
    if (cursor instanceof SortedCursor && !message.isDropped()) {
      ((SortedCursor) cursor).buffer.acknowledged(message.getMessageId());
      try {
        ((SortedCursor) cursor).removedOne();
      } catch (Throwable fault) {
        LOG.fault("waking a sorted queue", fault);
      }
    }
  }

  public static void dropping(
      Queue queue, ConnectionContext context, QueueMessageReference message) {
    dropping(queue, message);
  }

  private static boolean isSorted(Queue queue) {
    return pageOf(queue) != null;
  }

  private static @Nullable SortedPage pageOf(Queue queue) {
    PendingMessageCursor cursor = queue.getMessages();
    return cursor instanceof SortedCursor ? ((SortedCursor) cursor).page : null;
  }

  private static QueueSorter sorterOf(Queue queue) {
    QueueSorter known = SORTERS.get(queue);
    return known != null
        ? known
        : SORTERS.put(
            queue,
            null,
            RUNTIME.newSorter(
                new MessageLocation(queue.getActiveMQDestination()).address,
                queue.isPrioritizedMessages()));
  }

  /**
   * Sorts the queue, taking its locks in the queue's own order. A thread that already holds one of
   * them leaves this to the next page-in.
   */
  private static void sort(Queue queue, SortOrder order) throws IOException {
    ReentrantReadWriteLock dispatchLock =
        (ReentrantReadWriteLock) RequiredMembers.read(DISPATCH_LOCK, queue);
    ReentrantReadWriteLock cursorLock =
        (ReentrantReadWriteLock) RequiredMembers.read(CURSOR_LOCK, queue);
    if (isHeld(dispatchLock)
        || isHeld(cursorLock)
        || !(queue.getMessages() instanceof AbstractPendingMessageCursor)) {
      return;
    }
    dispatchLock.writeLock().lock();
    try {
      cursorLock.writeLock().lock();
      try {
        if (!isSorted(queue) && !order.changesOrder()) {
          return;
        }
        SortedCursor cursor =
            queue.getMessages() instanceof SortedCursor
                ? (SortedCursor) queue.getMessages()
                : install(queue);
        if (!cursor.isSortedFor(order)) {
          cursor.sortFor(order);
        }
      } finally {
        cursorLock.writeLock().unlock();
        Optional.ofNullable(pageOf(queue)).ifPresent(SortedPage::sortAgain);
      }
    } finally {
      dispatchLock.writeLock().unlock();
    }
  }

  private static void stepThroughDeepBacklog(Queue queue, SortedCursor cursor) {
    ReentrantReadWriteLock cursorLock =
        (ReentrantReadWriteLock) RequiredMembers.read(CURSOR_LOCK, queue);
    if (isHeld(cursorLock)) {
      return;
    }
    cursorLock.writeLock().lock();
    try {
      if (cursor.equals(queue.getMessages())) {
        cursor.stepThroughDeepBacklog();
      }
    } finally {
      cursorLock.writeLock().unlock();
    }
  }

  private static SortedCursor install(Queue queue) throws IOException {
    AbstractPendingMessageCursor own = (AbstractPendingMessageCursor) queue.getMessages();
    BrokerService broker = BrokerInternals.brokerOf(queue);
    SortedCursor cursor =
        new SortedCursor(
            new QueueTraits(sorterOf(queue), queue.getActiveMQDestination(), broker, own, null),
            own,
            () -> uninstall(queue),
            () -> RequiredMembers.call(WAKE, queue),
            () -> !queue.isDisposed() && queue.iterate());
    Object list = RequiredMembers.read(PAGE_AND_REDELIVERIES, queue);
    SortedPage page = requireNonNull(cursor.page);
    ((PendingList) RequiredMembers.read(ReturnHooks.RETURNED, list))
        .forEach(cursor.buffer::cameBack);
    page.addAll((PendingList) RequiredMembers.read(PAGE, list));
    RequiredMembers.write(PAGE, list, page);
    queue.setMessages(cursor);
    return cursor;
  }

  private static boolean uninstall(Queue queue) {
    Lock dispatchLock =
        ((ReentrantReadWriteLock) RequiredMembers.read(DISPATCH_LOCK, queue)).writeLock();
    Lock cursorLock =
        ((ReentrantReadWriteLock) RequiredMembers.read(CURSOR_LOCK, queue)).writeLock();
    dispatchLock.lock();
    try {
      cursorLock.lock();
      try {
        SortedPage page = pageOf(queue);
        if (page != null) {
          ((SortedCursor) queue.getMessages())
              .buffer.schedule.beginPass(
                  (QueueDispatchPendingList) RequiredMembers.read(PAGE_AND_REDELIVERIES, queue));
        }
        if (page != null && ((SortedCursor) queue.getMessages()).retire()) {
          PendingList own =
              queue.isPrioritizedMessages()
                  ? new PrioritizedPendingList()
                  : new OrderedPendingList();
          own.addAll(page);
          RequiredMembers.write(PAGE, RequiredMembers.read(PAGE_AND_REDELIVERIES, queue), own);
          queue.setMessages(((SortedCursor) queue.getMessages()).backlog);
        }
        return !isSorted(queue);
      } finally {
        cursorLock.unlock();
      }
    } finally {
      dispatchLock.unlock();
    }
  }

  private static boolean isHeld(ReentrantReadWriteLock lock) {
    return lock.isWriteLockedByCurrentThread() || lock.getReadHoldCount() > 0;
  }
}
