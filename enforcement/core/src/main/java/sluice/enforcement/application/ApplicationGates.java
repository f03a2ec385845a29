package sluice.enforcement.application;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Enforcer;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.PolicyEventLog;
import sluice.enforcement.shape.PolicyContentRemoval;
import sluice.enforcement.shape.Shaping;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.application.ApplicationConnection;
import sluice.spi.application.ApplicationRuntime;
import sluice.spi.application.ApplicationThread;
import sluice.spi.application.Endpoint;
import sluice.spi.application.EndpointGate;
import sluice.spi.application.GatedMessage;
import sluice.spi.application.SendShaping;
import sluice.spi.drop.Drop;
import sluice.spi.host.AgentServices;
import sluice.spi.host.Log;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/** Makes the gates of an application's threads, and holds the state that they share. */
public final class ApplicationGates implements ApplicationRuntime {
  final Enforcer enforcer;
  final PolicyEventLog events;
  final Log log;
  final AgentServices agent;

  final Set<ThreadWait> waits = ConcurrentHashMap.newKeySet();
  final Set<PendingClose> closes = ConcurrentHashMap.newKeySet();
  final HeldReceives heldReceives = new HeldReceives(closes);
  final PolledPermits polledPermits = new PolledPermits();
  final OpenOutboxes outboxes = new OpenOutboxes();

  /**
   * The latest estimate for each destination, for a container that makes a new consumer for each
   * message.
   */
  final Map<Address, PreReceiveGate.Estimate> estimates = new ConcurrentHashMap<>();

  final EndpointState unknown =
      new EndpointState(
          new ConnectionState(Client.UNKNOWN), Collections.emptyList(), null, null, null, false);

  private final SendShaping sendShaping;

  public ApplicationGates(
      Enforcer enforcer,
      Shaping shaping,
      PolicyContentRemoval removal,
      PolicyEventLog events,
      Log log,
      AgentServices agent) {
    this.enforcer = enforcer;
    this.events = events;
    this.log = log;
    this.agent = agent;
    sendShaping =
        new PolicySendShaping(enforcer, shaping, removal, events, unknown.connectionState);
  }

  @Override
  public boolean isActive() {
    return enforcer.features().measures() || gatesSends();
  }

  @Override
  public ApplicationThread newThread() {
    return new CallerState(this);
  }

  @Override
  public ApplicationConnection newConnection(Client client) {
    return new ConnectionState(client);
  }

  @Override
  public Endpoint newEndpoint(
      @Nullable ApplicationConnection owner,
      List<Object> lineage,
      @Nullable Object session,
      @Nullable Object connection,
      @Nullable Address source,
      boolean isPlain) {
    return new EndpointState(
        owner == null ? unknown.connectionState : (ConnectionState) owner,
        lineage,
        session,
        connection,
        source,
        isPlain);
  }

  @Override
  public Endpoint newContainerEndpoint(Object closedBy) {
    EndpointState endpoint =
        new EndpointState(
            unknown.connectionState, Collections.singletonList(closedBy), null, null, null, false);
    endpoint.isOfContainer = true;
    return endpoint;
  }

  @Override
  public EndpointGate newEndpointGate(Runnable wake) {
    return new PolicyEndpointGate(this, wake);
  }

  @Override
  public Endpoint unknownEndpoint() {
    return unknown;
  }

  @Override
  public SendShaping shaping() {
    return sendShaping;
  }

  @Override
  public Runnable beginClose(Object closed, @Nullable Object session, boolean endsSends) {
    PendingClose pendingClose = new PendingClose(closed, session, endsSends);
    closes.add(pendingClose);
    waits.forEach(wait -> wait.note(pendingClose));
    heldReceives.awaitThoseOf(pendingClose);
    return () -> closes.remove(pendingClose);
  }

  /**
   * Whether a send could be held back, changed or observed, or could overtake a background send.
   */
  boolean gatesSends() {
    return enforcer.features().gatesSends() || shapesWhileGatesAreOpen() || outboxes.any();
  }

  /** Counts and logs a message that the policy's {@code max-delay} drops. */
  void countOverdue(Policy policy, GatedMessage message) {
    events.dropped(JvmRole.APPLICATION, policy.name, Drop.Cause.MAX_DELAY.key, message.address());
  }

  /** Content is removed even while a fault keeps every gate open. */
  private boolean shapesWhileGatesAreOpen() {
    if (enforcer.snapshot() == PolicySnapshot.OFF) {
      List<Policy> policies = enforcer.intended().policies;
      for (int i = 0; i < policies.size(); i++) {
        if (policies.get(i).shape != null) {
          return true;
        }
      }
    }
    return false;
  }
}
