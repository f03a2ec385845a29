package sluice.spi;

import org.jspecify.annotations.Nullable;
import sluice.spi.application.ApplicationRuntime;
import sluice.spi.cap.SubscriberSlots;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.dispatch.ManagedConsumer;
import sluice.spi.drop.DropController;
import sluice.spi.drop.QueueHandle;
import sluice.spi.drop.WaitingMessage;
import sluice.spi.fleet.RemoteWorkers;
import sluice.spi.host.AgentServices;
import sluice.spi.host.Log;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;
import sluice.spi.ingress.ManagedProducer;
import sluice.spi.ingress.MemoryGauge;
import sluice.spi.inspect.BrokerInspector;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.QueueSorter;
import sluice.spi.shape.ContentRemoval;

/**
 * An adapter's one door to the core. The core classifies, orders, schedules, shapes and drops
 * messages; the provider keeps and sends them.
 */
public interface QosRuntime {
  /** What the policy in force asks of an adapter. Takes no lock. */
  PolicyFeatures features();

  Log log();

  AgentServices agent();

  /** Registers a consumer, whose gates decide when it may be sent a message. */
  ManagedConsumer newConsumer(Client client, Operation operation);

  DispatchTrigger newTrigger(DispatchTrigger.Dispatcher dispatcher);

  /** Whether the core wants to hear how each message was settled. Takes no lock. */
  boolean tracksDeliveries();

  /** Opens a record of unsettled messages, for one consumer or for all of one queue's. */
  Deliveries newDeliveries();

  /**
   * Logs a fault that may have kept a settlement from being reported. That message would keep its
   * place under an in-flight limit for good, so the core frees the places of all that are in
   * flight. Any thread may call, also under the provider's locks.
   */
  void settlementFault(Throwable fault);

  /** Registers a producer, whose gates decide when it may send again. */
  ManagedProducer newProducer(Client client);

  /** Whether a message that is sent now must be offered to a producer's gate. Takes no lock. */
  boolean wantsPublications(MemoryGauge memory);

  /**
   * Makes the sorter for one queue or subscription.
   *
   * @param own null if it takes messages from any number of destinations
   * @param keepsPriorities whether the provider orders it by JMSPriority
   */
  QueueSorter newSorter(@Nullable Address own, boolean keepsPriorities);

  /**
   * Makes the scheduler for the queue of that sorter. From then on, its sort keys can be given to
   * the scheduler whenever its order is scheduled.
   *
   * @param trigger woken when a message that had to wait may go
   */
  <M> QueueScheduler<M> newScheduler(QueueSorter sorter, DispatchTrigger trigger);

  /** Applies the drop rules to one queue or subscription, which is held weakly. */
  <Q, T extends WaitingMessage> DropController newDropController(Q queue, QueueHandle<Q, T> handle);

  ContentRemoval contentRemoval();

  RemoteWorkers remoteWorkers();

  /** Makes the record of one broker's subscribers, under keys of the provider's. */
  <K> SubscriberSlots<K> newSubscriberSlots();

  /** Offers a diagnosis a view of the broker. The core holds the inspector weakly. */
  void inspectWith(BrokerInspector inspector);

  /** Whether a diagnosis runs now. Takes no lock. */
  boolean isDiagnosing();

  /** The gates for an application's own threads. */
  ApplicationRuntime application();

  /** Opens a lease on the memory budget, which covers all that grows with traffic. */
  MemoryLease lease(MemoryUse use);
}
