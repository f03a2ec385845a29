package sluice.enforcement;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import sluice.enforcement.thread.StepThread;
import sluice.enforcement.thread.WakePool;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/** The wake-up protocol on real threads. */
class ThreadsTest {
  @Test
  void noWakeUpIsLostBetweenRacingProducersReloadsAndABlockedSource() throws Exception {
    var faults = new CopyOnWriteArrayList<Throwable>();
    var thread = new StepThread("test");
    var pool = new WakePool("wake", thread::signal);
    var enforcer =
        new Enforcer(
            "node", System::nanoTime, thread::signal, pool, (where, fault) -> faults.add(fault));
    thread.start(() -> Math.min(enforcer.step(), pool.step(System.nanoTime())));
    Runnable reload =
        () ->
            enforcer.apply(
                PolicyReader.read(
                    Path.of("qos.yaml"),
                    path -> FileContent.of("capacity: {dispatch: 50 MB/s}".getBytes(UTF_8))));
    reload.run();
    var thaw = new CountDownLatch(1);
    var frozen =
        IntStream.range(0, 4).mapToObj(i -> new Backlog(enforcer, "frozen" + i, thaw)).toList();
    var live =
        IntStream.range(0, 8)
            .mapToObj(i -> new Backlog(enforcer, "live" + i, new CountDownLatch(0)))
            .toList();

    frozen.forEach(backlog -> backlog.add(1000));
    var producers = Executors.newFixedThreadPool(4);
    for (int i = 0; i < 40_000; i++) {
      var target = live.get(i % live.size());
      producers.execute(i % 1000 == 0 ? reload : () -> target.add(1));
    }
    producers.shutdown();

    await()
        .atMost(60, SECONDS)
        .until(() -> producers.isTerminated() && live.stream().allMatch(Backlog::isEmpty));
    thaw.countDown();
    await().atMost(60, SECONDS).until(() -> frozen.stream().allMatch(Backlog::isEmpty));
    assertThat(faults).isEmpty();
  }

  @Test
  void aSignalSurvivesAStepThatParks() {
    var thread = new StepThread("test");
    var steps = new AtomicInteger();
    thread.start(
        () -> {
          if (steps.incrementAndGet() == 1) {
            thread.signal();
            LockSupport.park(); // As a contended lock would, this uses up the permit.
          }
          return Long.MAX_VALUE;
        });

    await().untilAsserted(() -> assertThat(steps).hasValueGreaterThan(1));
  }

  private static final class Backlog implements OutboundMessage {
    private static final Address ADDRESS = Address.of(Address.Kind.QUEUE, "q");
    private final ConsumerGate gate;
    private int waiting;

    Backlog(Enforcer enforcer, String client, CountDownLatch thaw) {
      gate =
          new RegisteredConsumer(enforcer, new Client.Builder(client).build(), Operation.SUBSCRIBE)
              .newGate(
                  new SerialDispatchTrigger(
                      enforcer,
                      () -> {
                        thaw.await();
                        add(0);
                        return false;
                      }),
                  () -> false,
                  () -> 0);
    }

    synchronized void add(int messages) {
      waiting += messages;
      while (waiting > 0 && gate.admit(ADDRESS, this)) {
        waiting--;
      }
    }

    synchronized boolean isEmpty() {
      return waiting == 0;
    }

    @Override
    public long wireBytes() {
      return 1000;
    }

    @Override
    public synchronized int backlog() {
      return waiting;
    }

    @Override
    public long waitedMicros() {
      return 0;
    }

    @Override
    public long bodyBytes() {
      return 0;
    }

    @Override
    public int priority() {
      return 4;
    }

    @Override
    public boolean persistent() {
      return false;
    }

    @Override
    public Client producer() {
      return Client.UNKNOWN;
    }

    @Override
    public Object field(String name) {
      return null;
    }
  }
}
