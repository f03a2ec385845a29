package sluice.agent.fuzz;

import java.net.URI;
import java.util.List;
import java.util.function.LongSupplier;
import sluice.controller.link.DelaySampler;
import sluice.spi.fleet.ClientTraits;
import sluice.spi.fleet.ManagedBridge;
import sluice.spi.fleet.ManagedBroker;
import sluice.spi.fleet.ManagedClient;
import sluice.spi.fleet.ManagedConnection;
import sluice.spi.fleet.QueueLoad;
import sluice.spi.message.Client;

/** A broker whose clients and first bridge have round trips of 900 ms, and whose second has 5. */
final class SlowBroker implements ManagedBroker {
  private final LongSupplier clock;
  private final List<ManagedClient> clients;
  private final List<ManagedBridge> bridges;

  SlowBroker(LongSupplier clock) {
    this.clock = clock;
    clients = List.of(new Guest("reader", true), new Guest("writer", false));
    bridges = List.of(new Bridge("b", 900), new Bridge("c", 5));
  }

  @Override
  public boolean isRunning() {
    return true;
  }

  @Override
  public String id() {
    return "a";
  }

  @Override
  public List<ManagedClient> clients() {
    return clients;
  }

  @Override
  public List<ManagedBridge> bridges() {
    return bridges;
  }

  @Override
  public ManagedClient refused(Object connection, Object subscription) {
    return clients.get(0);
  }

  @Override
  public QueueLoad loadOf(String queue) {
    return new QueueLoad(5, -1, QueueLoad.Workers.TAKE_ANY);
  }

  @Override
  public void close() {}

  private class Probed implements ManagedConnection {
    private final DelaySampler delays = new DelaySampler(this::now);
    private final long tripNanos;
    private long aheadNanos;

    Probed(long tripMillis) {
      tripNanos = tripMillis * 1_000_000;
    }

    @Override
    public DelaySampler delayRecorder() {
      return delays;
    }

    @Override
    public void watch() {
      delays.startProbe();
      aheadNanos = tripNanos;
      delays.answered();
      aheadNanos = 0;
    }

    private long now() {
      return clock.getAsLong() + aheadNanos;
    }
  }

  private final class Guest extends Probed implements ManagedClient {
    private final Client client;
    private final ClientTraits traits = new ClientTraits();
    private URI url;

    Guest(String name, boolean consumes) {
      super(900);
      client = new Client.Builder(name).build();
      traits.consumes = consumes;
      traits.leavesBacklog = consumes;
      traits.produces = !consumes;
    }

    @Override
    public Client client() {
      return client;
    }

    @Override
    public String transport() {
      return "tcp";
    }

    @Override
    public ClientTraits clientTraits() {
      return traits;
    }

    @Override
    public String obstacle(String brokerId) {
      return null;
    }

    @Override
    public boolean isClosed() {
      return false;
    }

    @Override
    public void drain(URI url) {
      this.url = url;
    }

    @Override
    public void resume() {}

    @Override
    public void redirect(long spreadMillis) {
      if (!url.getHost().startsWith("192.0.2.") || spreadMillis < 0 || spreadMillis > 10_000) {
        throw new AssertionError("sent to " + url + " after " + spreadMillis + " ms");
      }
    }
  }

  private final class Bridge extends Probed implements ManagedBridge, ManagedBridge.Suspension {
    private final String peer;
    private boolean parked;

    Bridge(String peer, long tripMillis) {
      super(tripMillis);
      this.peer = peer;
    }

    @Override
    public Client client() {
      return new Client.Builder(name()).bridge(name()).build();
    }

    @Override
    public String name() {
      return "to-" + peer;
    }

    @Override
    public String peerId() {
      return peer;
    }

    @Override
    public URI url() {
      return null;
    }

    @Override
    public int reach() {
      return 3;
    }

    @Override
    public boolean isDuplex() {
      return true;
    }

    @Override
    public boolean isConnected() {
      return !parked;
    }

    @Override
    public void setChanging(boolean changing) {}

    @Override
    public String obstacle(Change change) {
      return null;
    }

    @Override
    public Suspension suspension() {
      return this;
    }

    @Override
    public TransportControl controls() {
      return null;
    }

    @Override
    public void suspend() {
      parked = true;
    }

    @Override
    public boolean isSuspended() {
      return parked;
    }

    @Override
    public void restart() {
      parked = false;
    }
  }
}
