package sluice.it.differential;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Reports;

/**
 * Random JMS programs give the same outcome on a stock broker and on one that Sluice holds back.
 */
class DifferentialIT extends BrokerTest {
  private static final int AT_ONCE = 16;

  /** What the report must have named as a reason for which messages wait. */
  private static final List<String> HOLDS = List.of("the limit of", "its turn", "its window");

  /** A stock Artemis too fails a rollback of paged messages so, in about one program in 1,000. */
  private static final String STOCK_ERROR = "Cannot find tx with id";

  /**
   * Classic's client spoils a commit if a message arrives expired during it: the acknowledgement
   * names that message too. A stock broker then refuses the commit as well.
   */
  private static final String SPOILT_COMMIT = "Transaction marked rollback only";

  /**
   * How an OpenWire client sees that its connection was dropped. A stock Artemis 2.31 too drops one
   * that reuses a client id at once, about once in 150 times.
   */
  private static final List<String> DROPPED =
      List.of("Disposed due to prior exception", "channel has already failed");

  /** The report is sampled, so fewer programs need not show any hold, or every kind. */
  private static final int ENOUGH_TO_BE_HELD = 100;

  private static final int ENOUGH_FOR_EVERY_HOLD = 1000;

  private final boolean artemis = Matrix.kind().isArtemis();
  private final ExecutorService programs = Executors.newFixedThreadPool(AT_ONCE);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Set<Long> failedSeeds = new ConcurrentSkipListSet<>();
  private final Set<Long> failedOnStock = new ConcurrentSkipListSet<>();
  private final Set<String> reasonsToWait = new ConcurrentSkipListSet<>();
  private final AtomicInteger finished = new AtomicInteger();
  private final LongAdder sent = new LongAdder();
  private final LongAdder delivered = new LongAdder();

  /** How {@link #STOCK_ERROR} and {@link #DROPPED} show in the broker's log. */
  @Override
  protected boolean isBrokersOwnError(String line) {
    return super.isBrokersOwnError(line)
        || line.contains("Exception during appendRollbackRecord")
        || (isOldestArtemis() && line.contains("AMQ224014: Failed to close session"));
  }

  @Test
  @Timeout(value = 24, unit = HOURS) // A run notices its own stall.
  void randomProgramsDeliverWhatTheyDoWithoutTheAgent() throws Exception {
    long[] seeds = seeds();
    int http = Broker.freePort();
    Broker without = own(broker());
    Broker with =
        own(broker())
            .withPolicy(Treatment.POLICY + "report: {interval: 1 h, http: " + http + "}\n");
    without.launch();
    with.start().jvm().awaitLine(" loaded (", 0);
    without.jvm().awaitLine("host: ready", 0);

    try (Venue stock = new Venue(without, null);
        Venue managed = new Venue(with, http)) {
      List<Future<?>> all = new ArrayList<>();
      for (long seed : seeds) {
        all.add(programs.submit(() -> compare(Generator.program(seed, artemis), stock, managed)));
      }
      for (Future<?> one : all) {
        while (!finishesSoon(one)) {
          noteReasonsToWait(managed);
        }
      }
    }

    System.out.printf(
        "%s: %d programs from seed %d sent %d messages to each broker; Sluice's made %d deliveries%n",
        Matrix.kind(), seeds.length, seeds[0], sent.sum(), delivered.sum());
    assertThat(failedSeeds).as("failed seeds, printed above; -Dsluice.seeds=N runs one").isEmpty();
    // A broker has rare races of its own. More than that would mean that the rules are wrong.
    assertThat(failedOnStock).hasSizeLessThanOrEqualTo(2 + seeds.length / 200);
    assertThat(Reports.metrics(http)).containsEntry("sluice_faults_total", 0.0);
    if (seeds.length >= ENOUGH_FOR_EVERY_HOLD) {
      assertThat(reasonsToWait).containsAll(HOLDS);
    } else if (seeds.length >= ENOUGH_TO_BE_HELD) {
      assertThat(reasonsToWait).isNotEmpty();
    }
  }

  @AfterEach
  void stopThreads() {
    programs.shutdownNow();
    threads.shutdownNow();
  }

  private static long[] seeds() {
    String chosen = System.getProperty("sluice.seeds");
    long first = Long.getLong("sluice.programs.from", 1);
    return chosen != null
        ? Stream.of(chosen.split(",")).mapToLong(Long::parseLong).toArray()
        : LongStream.range(first, first + Integer.getInteger("sluice.programs", 100)).toArray();
  }

  private static Broker broker() throws IOException {
    Broker broker = Matrix.broker();
    String store = System.getProperty("sluice.store");
    if (store != null && !Matrix.kind().isArtemis()) {
      broker.with("extension", "ClassicStores").with("store-kind", store);
    }
    return broker.listen("amqp").with("persistent", true).with("families", true);
  }

  private Program compare(Program program, Venue stock, Venue managed) throws Exception {
    History without = Run.of(program, stock, threads);
    History with = Run.of(program, managed, threads);
    if (finished.incrementAndGet() % 500 == 0) {
      System.out.printf("%s programs and %s messages so far%n", finished, sent);
    }
    sent.add(program.committed().count());
    delivered.add(with.deliveries());
    List<String> faults = new ArrayList<>();
    for (String fault : Judge.faults(program, without, false)) {
      faults.add("stock broker, " + fault);
      failedOnStock.add(program.seed());
    }
    boolean brokersOwn = with.mishaps().stream().anyMatch(mishap -> isStockError(mishap, program));
    for (String fault : Judge.faults(program, with, true)) {
      faults.add("with Sluice, " + fault);
      (brokersOwn ? failedOnStock : failedSeeds).add(program.seed());
    }
    if (!faults.isEmpty()) {
      System.out.print(
          "Seed %d failed:%n%s%n%sstock broker:%n%swith Sluice:%n%s%n"
              .formatted(program.seed(), String.join("\n", faults), program, without, with));
    }
    return program;
  }

  private static boolean isStockError(String mishap, Program program) {
    return mishap.contains(STOCK_ERROR)
        || (mishap.contains(SPOILT_COMMIT)
            && !program.artemis()
            && program.committed().anyMatch(Letter::mayExpire))
        || (isOldestArtemis() && DROPPED.stream().anyMatch(mishap::contains));
  }

  private static boolean isOldestArtemis() {
    return Matrix.kind() == BrokerKind.ARTEMIS_2_31;
  }

  private static boolean finishesSoon(Future<?> work) throws Exception {
    try {
      work.get(400, MILLISECONDS);
      return true;
    } catch (TimeoutException notYet) {
      return false;
    }
  }

  private void noteReasonsToWait(Venue managed) throws IOException {
    if (!reasonsToWait.containsAll(HOLDS)) {
      for (JsonNode hold : managed.holds()) {
        HOLDS.stream().filter(hold.path("reason").asText()::contains).forEach(reasonsToWait::add);
      }
    }
  }
}
