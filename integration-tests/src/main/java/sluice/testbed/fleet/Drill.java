package sluice.testbed.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.Connection;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import sluice.testbed.Clients;
import sluice.testbed.Relay;

/**
 * Brings one trouble to a field under load, and lets the fleet first recommend its plan and then
 * act. Tests and benchmarks run the same drills.
 */
public final class Drill implements AutoCloseable {
  private static final AtomicInteger RUNS = new AtomicInteger();
  private static final int BYTES = 500;

  public final List<Convoy> convoys = new ArrayList<>();

  /** Of the messages sent while the plan was only recommended, and once it was done. */
  public final List<Double> beforeMillis = new ArrayList<>();

  public final List<Double> afterMillis = new ArrayList<>();

  /** Begins the name of each of its clients and queues. */
  public final String id = "drill" + RUNS.incrementAndGet();

  private final Field field;
  private final long phaseMillis;
  private final Clients clients = new Clients();
  private final AtomicInteger newsHeard = new AtomicInteger();
  private @Nullable Session newsroom;

  /** Takes for how long latency is measured, before and after. */
  public Drill(Field field, long phaseMillis) {
    this.field = field;
    this.phaseMillis = phaseMillis;
  }

  /** A client's way to {@code a} fades. */
  public Drill move() throws Exception {
    try (Relay fading = new Relay(field.broker("a").port("tcp"))) {
      converse(field.mobileUrl(fading), "c", 50);
      fade(fading);
      run("a", "move", id + "-mobile", "", "");
      close();
    }
    return this;
  }

  /** Four consumers want more than {@code a} may dispatch. */
  public Drill split() throws Exception {
    String capacity = "capacity: {dispatch: 300 KB/s}";
    field.configure("a", capacity, "");
    field.configure("b", capacity, "");
    Connection source = clients.connect(field.broker("c").nativeUrl(), null);
    for (int i = 0; i < 4; i++) {
      convoys.add(
          new Convoy(
              source,
              clients.connect(field.mobileUrl(field.door("a")), id + "-mobile" + i),
              id + ".work" + i,
              20,
              4000));
    }
    return run("a", "split", id + "-mobile.", capacity, "");
  }

  /** The battery of {@code a} runs low, and its radio has slowed down to save power. */
  public Drill drain() throws Exception {
    field.broker("a").turnDial(80);
    field.configure("a", "", Field.BATTERY);
    field.door("a").delay(25);
    converse(field.mobileUrl(field.door("a")), "c", 50);
    field.broker("a").turnDial(15);
    return run("a", "drain", id + "-mobile", "", Field.BATTERY);
  }

  /** The bridge from {@code a} to {@code c} fades. Only on Classic. */
  public Drill reroute() throws Exception {
    across();
    fade(field.bridge("a", "c"));
    return run("a", "reroute", "to_c", "", "");
  }

  /** TCP to {@code c} is throttled for a bridge, while its second connector is not. */
  public Drill bridgeTransport() throws Exception {
    Connection a = clients.connect(field.broker("a").nativeUrl(), null);
    Connection c = clients.connect(field.broker("c").nativeUrl(), null);
    if (field.kind.isArtemis()) {
      convoys.add(new Convoy(a, "outbound", c, "inbound", 50, BYTES));
    } else {
      // Classic's HTTP takes a request, in XML, for each command.
      convoys.add(new Convoy(a, c, id + ".across", 15, BYTES));
      convoys.add(new Convoy(c, a, id + ".back", 15, BYTES));
    }
    fade(field.kind.isArtemis() ? field.door("c") : field.bridge("a", "c"));
    return run("a", "transport", "to_c", "", "");
  }

  /** Drains one broker after another under a client that sends and receives as fast as it can. */
  public Drill shuttle(int moves) throws Exception {
    String keys = Field.BATTERY + "\nact: drain\nmovable: {client-id: " + id + "-mobile}";
    for (String name : Field.NAMES) {
      field.broker(name).turnDial(100);
      field.configure(name, "", keys);
    }
    field.door("a").delay(2);
    converse(field.mobileUrl(field.door("a")), "c", 500);
    for (int move = 0; move < moves; move++) {
      List<String> hosts = new ArrayList<>();
      field.await(
          "broker with the client",
          () -> {
            for (String name : Field.NAMES) {
              if (!field.rows(name, "connections", "name", id + "-mobile").isEmpty()) {
                hosts.add(name);
              }
            }
            return !hosts.isEmpty();
          });
      String host = hosts.get(0);
      int done = field.rows(host, "plans", "name", id + "-mobile", "state", "done").size();
      field.broker(host).turnDial(10);
      field.await(
          "move from " + host,
          () -> field.rows(host, "plans", "name", id + "-mobile", "state", "done").size() > done);
      field.broker(host).turnDial(100);
    }
    finish();
    return this;
  }

  /** The same trouble for a client on Artemis, beside another that shows what TLS gives. */
  public Drill clientTransport() throws Exception {
    Convoy witness =
        new Convoy(
            clients.connect(field.broker("c").nativeUrl(), null),
            clients.connect(
                field.secondDoor().url("core") + "?sslEnabled=true&" + Field.TRUSTING,
                id + "-witness"),
            id + ".witness",
            20,
            BYTES);
    converse(field.mobileUrl(field.door("c")), "c", 50);
    fade(field.door("c"));
    run("c", "transport", id + "-mobile", "", "");
    witness.stop();
    return this;
  }

  public int sent() {
    return convoys.stream().mapToInt(Convoy::sent).sum();
  }

  public int lost() {
    return sent() - convoys.stream().mapToInt(Convoy::distinct).sum();
  }

  public int repeated() {
    return convoys.stream().mapToInt(convoy -> convoy.received() - convoy.distinct()).sum();
  }

  @Override
  public void close() {
    clients.close();
  }

  /** A mobile client consumes, and on Classic sends as fast as it is answered too. */
  private void converse(String mobileUrl, String farBroker, int perSecond) throws Exception {
    Connection mobile = clients.connect(mobileUrl, id + "-mobile");
    Connection far = clients.connect(field.broker(farBroker).nativeUrl(), null);
    Session listening = mobile.createSession(false, Session.AUTO_ACKNOWLEDGE);
    listening
        .createConsumer(listening.createTopic(id + ".news"))
        .setMessageListener(any -> newsHeard.incrementAndGet());
    newsroom = far.createSession(false, Session.AUTO_ACKNOWLEDGE);
    convoys.add(new Convoy(far, mobile, id + ".down", perSecond, BYTES));
    if (!field.kind.isArtemis()) {
      convoys.add(new Convoy(mobile, far, id + ".up", perSecond, BYTES));
    }
  }

  private void across() throws Exception {
    convoys.add(
        new Convoy(
            clients.connect(field.broker("a").nativeUrl(), null),
            clients.connect(field.broker("c").nativeUrl(), null),
            id + ".across",
            50,
            BYTES));
  }

  /** After some quiet periods, the round trip grows to 200 ms in 4 s. */
  private void fade(Relay relay) throws Exception {
    field.await("traffic", () -> convoys.stream().allMatch(convoy -> convoy.received() > 0));
    SECONDS.sleep(3);
    relay.throttle(100_000);
    for (int millis = 1; millis <= 100; millis++) {
      relay.delay(millis);
      MILLISECONDS.sleep(40);
    }
  }

  private Drill run(String broker, String remedy, String subject, String keys, String fleetKeys)
      throws Exception {
    field.await(broker, "plans", "type", remedy, "name", subject, "state", "recommended");
    long[] before = phase();
    field.configure(
        broker,
        keys,
        fleetKeys + "\nact: " + remedy + "\nmovable: {client-id: " + id + "-mobile*}");
    field.await(broker, "plans", "type", remedy, "name", subject, "state", "done");
    field.await(
        () -> "end of the backlog in " + convoys,
        () ->
            field.rows(broker, "plans", "state", "running").isEmpty()
                && lost() <= 5 * convoys.size());
    long[] after = phase();
    finish();
    for (Convoy convoy : convoys) {
      beforeMillis.addAll(convoy.latenciesMillis(before[0], before[1]));
      afterMillis.addAll(convoy.latenciesMillis(after[0], after[1]));
    }
    return this;
  }

  /** A subscription that is not durable must have followed too. */
  private void finish() throws Exception {
    Session far = newsroom;
    if (far != null) {
      MessageProducer news = far.createProducer(far.createTopic(id + ".news"));
      field.await(
          "news",
          () -> {
            news.send(far.createMessage());
            return newsHeard.get() > 0;
          });
    }
    for (Convoy convoy : convoys) {
      convoy.stop();
    }
    for (Convoy convoy : convoys) {
      try {
        field.await(
            () -> "end of " + convoy,
            () -> convoy.distinct() == convoy.sent() && field.count(convoy.queue) == 0);
      } catch (IllegalStateException late) {
        throw new IllegalStateException(
            "the brokers still have "
                + field.count(convoy.queue)
                + ", and "
                + field.count("ActiveMQ.DLQ")
                + " dead letters",
            late);
      }
    }
  }

  private long[] phase() throws InterruptedException {
    long start = System.nanoTime();
    MILLISECONDS.sleep(phaseMillis);
    return new long[] {start, System.nanoTime()};
  }
}
