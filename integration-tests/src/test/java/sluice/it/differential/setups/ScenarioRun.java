package sluice.it.differential.setups;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.ConnectionFactory;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import sluice.it.differential.Connections.Loan;
import sluice.it.differential.Contents;
import sluice.it.differential.Letter;
import sluice.it.differential.setups.Scenario.AtBroker;
import sluice.it.differential.setups.Scenario.Container;
import sluice.it.differential.setups.Scenario.Producer;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/** One scenario on one installation. */
final class ScenarioRun {
  /** A run has stalled when it has neither sent nor received anything new for this long. */
  static final long STALL_SECONDS = Long.getLong("sluice.programs.stall", 60);

  /** How long consumers stay after the end, for a repeat that no broker counts. */
  private static final long LINGER_MILLIS = 150;

  final Scenario scenario;
  private final List<Node> nodes;
  private final ExecutorService threads;
  private final List<Receipts> receipts;
  private final List<Loan> loans = new CopyOnWriteArrayList<>();
  private final List<Receiver> receivers = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private volatile String phase = "subscribing";
  private volatile long movedNanos = System.nanoTime();

  ScenarioRun(Scenario scenario, List<Node> nodes, ExecutorService threads) {
    this.scenario = scenario;
    this.nodes = nodes;
    this.threads = threads;
    receipts =
        scenario.targets().stream()
            .map(each -> new Receipts(each, !scenario.setUp().isArtemis(), this::moved))
            .toList();
  }

  /** Runs it to its end, its first exception or a stall. */
  Verdict judge(Order order) throws InterruptedException {
    Future<?> main = start(this::perform);
    List<String> mishaps = new ArrayList<>();
    while (mishaps.isEmpty()) {
      try {
        ended.get(1, SECONDS);
        break;
      } catch (ExecutionException failed) {
        Throwable cause = failed.getCause();
        mishaps.add(
            "failed with %s at %s"
                .formatted(cause, Stream.of(cause.getStackTrace()).limit(5).toList()));
      } catch (TimeoutException notYet) {
        if (System.nanoTime() - movedNanos > SECONDS.toNanos(STALL_SECONDS)) {
          mishaps.add("stalled while " + phase);
        }
      }
    }
    List<List<Receipt>> got = receipts.stream().map(Receipts::all).toList();
    ended.cancel(false);
    if (mishaps.isEmpty()) {
      loans.forEach(Loan::giveBack);
    } else {
      main.cancel(true);
      receivers.forEach(receiver -> threads.execute(() -> attempt(receiver::stop)));
      loans.forEach(loan -> threads.execute(() -> attempt(loan.connection()::close)));
    }
    return Verdict.of(scenario, got, mishaps, order);
  }

  Loan borrow(int broker, int prefetch, boolean named) throws JMSException {
    Loan loan = nodes.get(broker).connections.borrow(scenario.wire(), prefetch, named);
    loans.add(loan);
    return loan;
  }

  ConnectionFactory factory(int broker, int prefetch) {
    return nodes.get(broker).connections.factory(scenario.wire(), prefetch);
  }

  /** An exception ends the run. */
  Future<?> start(Threads.Work work) {
    return threads.submit(() -> attempt(work));
  }

  private void attempt(Threads.Work work) {
    try {
      work.run();
    } catch (Exception e) {
      fail(e);
    }
  }

  void fail(Throwable cause) {
    ended.completeExceptionally(cause);
  }

  private void perform() throws Exception {
    command(scenario.before());
    List<Receiver> late = new ArrayList<>();
    for (Receipts target : receipts) {
      for (int i = 0; i < target.target.consumers().size(); i++) {
        Receiver receiver =
            target.target.consumers().get(i).container() == Container.NONE
                ? new PollingReceiver(this, target, i)
                : new SpringReceiver(this, target, i);
        receivers.add(receiver);
        if (target.target.isTopic() || !target.target.late()) {
          receiver.start();
        }
        if (target.target.late()) {
          late.add(receiver);
        }
      }
    }
    probe();
    for (Receiver receiver : late) {
      receiver.pause();
    }
    Future<?> midway = start(this::interveneMidway);
    phase = "sending";
    for (Future<?> sending :
        scenario.producers().stream().map(each -> start(() -> send(each))).toList()) {
      sending.get();
    }
    if (scenario.route() == Route.EXPIRY) {
      MILLISECONDS.sleep(Scenarios.LIFE_MILLIS + 10);
    }
    command(scenario.afterSending());
    for (Receiver receiver : late) {
      receiver.start();
    }
    await("receiving", () -> receipts.stream().allMatch(Receipts::isComplete));
    midway.get();
    for (AtBroker place : scenario.emptied()) {
      await("emptying " + place, () -> !nodes.get(place.broker()).hasMessages(place.text()));
    }
    MILLISECONDS.sleep(LINGER_MILLIS);
    phase = "closing";
    for (Receiver receiver : receivers) {
      receiver.stop();
    }
    command(scenario.atEnd());
    ended.complete(null);
  }

  private void interveneMidway() throws Exception {
    Receipts first = receipts.get(0);
    while (!scenario.midway().isEmpty() && !ended.isDone()) {
      boolean complete = first.isComplete();
      if (first.all().stream().anyMatch(receipt -> receipt.consumer() == 0)) {
        command(scenario.midway());
        return;
      } else if (complete) {
        return;
      }
      MILLISECONDS.sleep(5);
    }
  }

  private void command(List<AtBroker> commands) throws Exception {
    for (AtBroker command : commands) {
      phase = "commanding " + command;
      nodes.get(command.broker()).command(command.text());
    }
  }

  /** Sends trial messages until the producers' broker knows of the other broker's consumers. */
  private void probe() throws Exception {
    if (receipts.stream().allMatch(Receipts::isReached)) {
      return;
    }
    Producer first = scenario.producers().get(0);
    try (Session session =
        borrow(first.broker(), 1, false)
            .connection()
            .createSession(false, Session.AUTO_ACKNOWLEDGE)) {
      MessageProducer producer =
          session.createProducer(Clients.destination(session, first.destination()));
      await(
          "probing",
          () -> {
            for (boolean red : List.of(true, false)) {
              Letter probe =
                  new Letter(-1, 0, 0, 1, "t0", red, null, true, 4, Letter.Body.TEXT, 1, 0, 0);
              producer.send(Contents.write(session, scenario.seed(), probe));
            }
            MILLISECONDS.sleep(50);
            return receipts.stream().allMatch(Receipts::isReached);
          });
    }
  }

  private void send(Producer plan) throws JMSException {
    boolean transacted = plan.batch() > 0;
    Loan loan = borrow(plan.broker(), 1, false);
    try (Session session = loan.connection().createSession(transacted, Session.AUTO_ACKNOWLEDGE)) {
      MessageProducer producer =
          session.createProducer(Clients.destination(session, plan.destination()));
      int sent = 0;
      for (Letter letter : plan.letters()) {
        producer.send(
            Contents.write(session, scenario.seed(), letter),
            letter.persistent() ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT,
            letter.priority(),
            letter.lifeMillis());
        moved();
        sent++;
        if (transacted && (sent % plan.batch() == 0 || sent == plan.letters().size())) {
          session.commit();
        }
      }
    }
    loan.flush();
  }

  private void await(String next, Callable<Boolean> done) throws Exception {
    phase = next;
    while (!done.call()) {
      MILLISECONDS.sleep(50);
    }
  }

  private void moved() {
    movedNanos = System.nanoTime();
  }
}
