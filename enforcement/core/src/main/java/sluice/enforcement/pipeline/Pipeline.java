package sluice.enforcement.pipeline;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Enforcer;
import sluice.enforcement.PolicyDropController;
import sluice.enforcement.PolicyProducerGate;
import sluice.enforcement.PolicyQueueSorter;
import sluice.enforcement.RegisteredConsumer;
import sluice.enforcement.RegisteredProducer;
import sluice.enforcement.SerialDispatchTrigger;
import sluice.enforcement.application.ApplicationGates;
import sluice.enforcement.metrics.PolicyEventLog;
import sluice.enforcement.shape.PolicyContentRemoval;
import sluice.enforcement.shape.ShapedVersionRequest;
import sluice.enforcement.shape.Shaping;
import sluice.enforcement.shape.VersionRequest;
import sluice.enforcement.thread.Timers;
import sluice.spi.PolicyFeatures;
import sluice.spi.QosRuntime;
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

/**
 * Builds the gates, sorters and drop controllers that adapters ask for, around one {@link
 * Enforcer}.
 */
public final class Pipeline implements QosRuntime {
  public final PolicyEventLog events;
  public final Shaping shaping;
  private final Enforcer enforcer;
  private final Log log;
  private final AgentServices agent;
  private final PolicyContentRemoval contentRemoval;
  private final Supplier<VersionRequest> versionRequests;
  private final ApplicationRuntime application;
  private final DispatchTrigger endOfAbandonedRecords;

  public Pipeline(
      Enforcer enforcer, Shaping.Chains chains, Timers timers, Log log, AgentServices agent) {
    this.enforcer = enforcer;
    this.log = log;
    this.agent = agent;
    events = new PolicyEventLog(enforcer.metrics, log);
    shaping =
        new Shaping(chains, timers, enforcer.memory.lease(MemoryUse.SHAPED_COPIES), events, log);
    contentRemoval = new PolicyContentRemoval(enforcer::intended, enforcer::node, shaping);
    versionRequests = () -> new ShapedVersionRequest(shaping);
    application = new ApplicationGates(enforcer, shaping, contentRemoval, events, log, agent);
    endOfAbandonedRecords =
        newTrigger(
            () -> {
              enforcer.settlements.endAbandoned();
              return false;
            });
  }

  @Override
  public PolicyFeatures features() {
    return enforcer.features();
  }

  @Override
  public Log log() {
    return log;
  }

  @Override
  public AgentServices agent() {
    return agent;
  }

  @Override
  public ManagedConsumer newConsumer(Client client, Operation operation) {
    return new RegisteredConsumer(enforcer, client, operation, versionRequests);
  }

  @Override
  public DispatchTrigger newTrigger(DispatchTrigger.Dispatcher dispatcher) {
    return new SerialDispatchTrigger(enforcer, dispatcher);
  }

  @Override
  public boolean tracksDeliveries() {
    return enforcer.settlements.hasRecords();
  }

  @Override
  public Deliveries newDeliveries() {
    return enforcer.settlements.newDeliveries();
  }

  @Override
  public void settlementFault(Throwable fault) {
    log.fault("settling", fault);
    enforcer.settlements.abandonRecords();
    try {
      endOfAbandonedRecords.wake();
    } catch (RuntimeException | Error noThread) {
      log.fault("settling", noThread); // The trigger has then done the work on this thread.
    }
  }

  @Override
  public ManagedProducer newProducer(Client client) {
    return new RegisteredProducer(enforcer, client);
  }

  @Override
  public boolean wantsPublications(MemoryGauge memory) {
    return PolicyProducerGate.wantsOffers(enforcer, memory);
  }

  @Override
  public QueueSorter newSorter(@Nullable Address own, boolean keepsPriorities) {
    return new PolicyQueueSorter(enforcer, own, keepsPriorities);
  }

  @Override
  public <M> QueueScheduler<M> newScheduler(QueueSorter sorter, DispatchTrigger trigger) {
    return ((PolicyQueueSorter) sorter).newScheduler(trigger);
  }

  @Override
  public <Q, T extends WaitingMessage> DropController newDropController(
      Q queue, QueueHandle<Q, T> handle) {
    return new PolicyDropController(enforcer, new QueueDropper<>(queue, handle, events, log));
  }

  @Override
  public PolicyContentRemoval contentRemoval() {
    return contentRemoval;
  }

  @Override
  public RemoteWorkers remoteWorkers() {
    return enforcer.remoteQueues;
  }

  @Override
  public <K> SubscriberSlots<K> newSubscriberSlots() {
    return new RegisteredSubscribers<>(enforcer.subscribers, agent);
  }

  @Override
  public void inspectWith(BrokerInspector inspector) {
    enforcer.watch.add(inspector);
  }

  @Override
  public boolean isDiagnosing() {
    return enforcer.watch.isOn();
  }

  @Override
  public ApplicationRuntime application() {
    return application;
  }

  @Override
  public MemoryLease lease(MemoryUse use) {
    return enforcer.memory.lease(use);
  }
}
