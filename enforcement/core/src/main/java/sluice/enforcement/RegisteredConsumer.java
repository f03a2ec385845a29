package sluice.enforcement;

import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import sluice.enforcement.shape.VersionRequest;
import sluice.enforcement.window.InFlightWindow;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.dispatch.ManagedConsumer;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/** One consumer's identity and window, which its gates share. */
public final class RegisteredConsumer implements ManagedConsumer {
  final Enforcer enforcer;
  final Client client;
  final Operation operation;
  final InFlightWindow window = new InFlightWindow();
  final Supplier<VersionRequest> versionRequests;

  /** Makes a consumer whose messages are never shaped. */
  public RegisteredConsumer(Enforcer enforcer, Client client, Operation operation) {
    this(enforcer, client, operation, () -> VersionRequest.NONE);
  }

  public RegisteredConsumer(
      Enforcer enforcer,
      Client client,
      Operation operation,
      Supplier<VersionRequest> versionRequests) {
    this.enforcer = enforcer;
    this.client = client;
    this.operation = operation;
    this.versionRequests = versionRequests;
  }

  @Override
  public ConsumerGate newGate(
      DispatchTrigger trigger, BooleanSupplier keepsUnusedReservation, LongSupplier supply) {
    return new PolicyConsumerGate(this, trigger, keepsUnusedReservation, supply);
  }

  @Override
  public boolean hasWindow() {
    return window.isInUse();
  }

  @Override
  public void consumed(int messages) {
    window.acknowledged(messages, enforcer.clock);
  }

  @Override
  public void ranDry() {
    window.ranDry();
  }
}
