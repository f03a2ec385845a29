package sluice.controller.broker;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A running broker, as its adapter shows it to the fleet. Calls may take the broker's locks. */
public interface ManagedBroker {
  boolean isRunning();

  /** The provider's id for this broker, by which other brokers' bridges know it. */
  String id();

  /** Each connection stays the same object. */
  List<ManagedClient> clients();

  /** Those that this broker opens. Each stays the same object. */
  List<ManagedBridge> bridges();

  /**
   * The connection of a subscriber whom a cap is refusing, with that subscription counted in; null
   * if it is not one that could follow. Any thread may ask, with the provider's own objects.
   */
  @Nullable ManagedClient refused(Object connection, Object subscription);

  /** Takes back what it has put into the broker, and starts the bridges that gave way. */
  void close();
}
