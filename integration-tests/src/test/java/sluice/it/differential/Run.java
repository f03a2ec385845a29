package sluice.it.differential;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import sluice.it.differential.Connections.Loan;
import sluice.it.differential.Program.Browse;
import sluice.it.differential.Program.Ending;
import sluice.it.differential.Program.Line;
import sluice.testbed.Threads;

/** One program on one broker. */
final class Run {
  /** A run has stalled when it has neither sent nor received anything for this long. */
  private static final long STALL_SECONDS = Long.getLong("sluice.programs.stall", 60);

  private static final long RECOUNT_MILLIS = 100;

  final Program program;
  private final Venue venue;
  private final ExecutorService threads;
  private final List<Ledger> ledgers = new ArrayList<>();
  private final List<List<Delivery>> browsed = new CopyOnWriteArrayList<>();
  private final List<String> mishaps = new CopyOnWriteArrayList<>();
  private final List<Loan> loans = new CopyOnWriteArrayList<>();
  private final List<Future<?>> tasks = new CopyOnWriteArrayList<>();
  private final Set<Thread> working = ConcurrentHashMap.newKeySet();
  private final Map<Integer, Long> dueMillis = new ConcurrentHashMap<>();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private volatile String phase = "subscribing";
  private volatile long movedNanos = System.nanoTime();

  private Run(Program program, Venue venue, ExecutorService threads) {
    this.program = program;
    this.venue = venue;
    this.threads = threads;
    for (Line line : program.lines()) {
      ledgers.add(
          new Ledger(
              program
                  .committed()
                  .filter(letter -> line.takes(letter) && !letter.mayExpire())
                  .map(Letter::number)
                  .collect(toSet())));
    }
  }

  static History of(Program program, Venue venue, ExecutorService threads) throws Exception {
    return new Run(program, venue, threads).watch();
  }

  Loan borrow(int prefetch, boolean named) throws JMSException {
    Loan loan = venue.connections.borrow(program.wire(), prefetch, named);
    loans.add(loan);
    return loan;
  }

  Destination destination(Session session, String branch) throws JMSException {
    String name = program.family() + branch;
    return program.topic() ? session.createTopic(name) : session.createQueue(name);
  }

  void sending(Letter letter) {
    movedNanos = System.nanoTime();
    if (letter.isScheduled()) {
      dueMillis.put(letter.number(), System.currentTimeMillis() + letter.delayMillis());
    }
  }

  Delivery delivery(int reader, int stint, Message message, long openedMillis) throws JMSException {
    movedNanos = System.nanoTime();
    int number = Contents.numberOf(message);
    return new Delivery(
        reader,
        stint,
        number,
        Contents.of(message),
        message.getJMSRedelivered(),
        System.currentTimeMillis() < dueMillis.getOrDefault(number, 0L),
        message.getJMSExpiration() != 0 && message.getJMSExpiration() < openedMillis,
        Ending.ABANDON);
  }

  Future<?> start(Threads.Work work) {
    Future<?> task = threads.submit(() -> attempt(work));
    tasks.add(task);
    return task;
  }

  /** An exception ends the run. */
  void attempt(Threads.Work work) {
    working.add(Thread.currentThread());
    try {
      work.run();
    } catch (Exception e) {
      ended.completeExceptionally(e);
    } finally {
      working.remove(Thread.currentThread());
    }
  }

  private History watch() throws Exception {
    tasks.add(threads.submit(() -> attempt(this::perform)));
    while (!ended.isDone() && System.nanoTime() - movedNanos < SECONDS.toNanos(STALL_SECONDS)) {
      try {
        ended.get(1, SECONDS);
      } catch (TimeoutException | ExecutionException seenBelow) {
        // The loop's condition tells which.
      }
    }
    try {
      ended.get(0, SECONDS);
    } catch (TimeoutException e) {
      mishaps.add(
          "stalled while %s, and the broker counts %d%s%s"
              .formatted(phase, venue.messagesOf(program), venue.holdsOn(program), whereabouts()));
    } catch (ExecutionException e) {
      mishaps.add("failed with " + e.getCause() + place(e.getCause().getStackTrace()));
    }
    History history =
        new History(
            ledgers.stream().map(Ledger::deliveries).toList(),
            browsed.stream().map(List::copyOf).toList(),
            List.copyOf(mishaps));
    if (mishaps.isEmpty()) {
      loans.forEach(Loan::giveBack);
    } else {
      tasks.forEach(task -> task.cancel(true));
      ledgers.forEach(ledger -> ledger.done.complete(null));
      loans.forEach(loan -> threads.execute(() -> attempt(loan.connection()::close)));
    }
    return history;
  }

  private void perform() throws Exception {
    List<Reading> readings = new ArrayList<>();
    for (int line = 0; line < ledgers.size(); line++) {
      for (int reader = 0; reader < program.lines().get(line).readers().size(); reader++) {
        readings.add(new Reading(this, line, reader, ledgers.get(line)));
      }
    }
    if (program.artemis() && program.lines().stream().anyMatch(Line::wildcard)) {
      createAddresses();
    }
    phase = "sending";
    List<Future<?>> others = new ArrayList<>();
    readings.stream()
        .filter(reading -> !reading.reader.late())
        .forEach(reading -> others.add(start(() -> reading.read(readings))));
    List<Future<?>> senders =
        program.senders().stream()
            .<Future<?>>map(sender -> start(() -> Sending.send(this, sender)))
            .toList();
    browse(false);
    awaitAll(senders);
    browse(true);
    phase = "reading";
    readings.stream()
        .filter(reading -> reading.reader.late())
        .forEach(reading -> others.add(start(() -> reading.read(readings))));
    awaitAll(others);
    phase = "emptying the broker";
    mopUp(readings);
    phase = "removing the destinations";
    for (Reading reading : readings) {
      reading.unsubscribe();
    }
    venue.removeDestinationsOf(program);
    ended.complete(null);
  }

  /** Artemis can route past a wildcard while another sender's message is the address's first. */
  private void createAddresses() throws JMSException {
    Loan loan = borrow(1000, true);
    try (Session session = loan.connection().createSession(true, Session.SESSION_TRANSACTED)) {
      for (String branch : List.of("b0", "b1")) {
        session.createProducer(destination(session, branch)).send(session.createMessage());
      }
      session.rollback();
    }
    loan.flush();
  }

  private void browse(boolean quiet) throws Exception {
    for (Browse browse : program.browses()) {
      if (browse.quiet() != quiet) {
        continue;
      }
      phase = "browsing";
      // A send that is not persistent returns before the broker has the message.
      long certain =
          program.committed().filter(one -> !one.mayExpire() && !one.isScheduled()).count();
      while (quiet && venue.messagesOf(program) < certain) {
        MILLISECONDS.sleep(RECOUNT_MILLIS);
      }
      List<Delivery> seen = new CopyOnWriteArrayList<>();
      browsed.add(seen);
      Loan loan = borrow(browse.prefetch(), true);
      try (Session session = loan.connection().createSession(false, Session.AUTO_ACKNOWLEDGE)) {
        Queue queue = (Queue) destination(session, "b0");
        session.createProducer(queue); // A browser would not create the queue.
        QueueBrowser browser = session.createBrowser(queue, browse.filter().selector);
        for (Enumeration<?> all = browser.getEnumeration(); all.hasMoreElements(); ) {
          Message message = (Message) all.nextElement();
          if (message != null) { // OpenWire's answer if the last one has just expired.
            seen.add(delivery(0, 0, message, 0));
          }
        }
      }
      loan.flush();
    }
  }

  /** Short-lived messages may remain, and a broker expires some only when a consumer asks. */
  private void mopUp(List<Reading> readings) throws Exception {
    // Classic's count for a durable subscription can stay up for good after an expiry.
    boolean miscounts =
        !program.artemis() && program.topic() && program.committed().anyMatch(Letter::mayExpire);
    if (miscounts || venue.messagesOf(program) == 0) {
      return;
    }
    // Artemis can keep an AMQP or OpenWire subscriber's queue until its connection closes.
    for (Reading reading : readings) {
      if (program.artemis() && program.wire() != Wire.CORE && !reading.line.kind().lasts()) {
        reading.loan.reconnect();
      }
    }
    CompletableFuture<Void> empty = new CompletableFuture<>();
    List<Future<?>> mops =
        readings.stream()
            .filter(reading -> reading.line.kind().lasts())
            .<Future<?>>map(reading -> start(() -> reading.mopUp(empty)))
            .toList();
    try {
      do {
        MILLISECONDS.sleep(RECOUNT_MILLIS);
      } while (venue.messagesOf(program) != 0);
    } finally {
      empty.complete(null);
    }
    awaitAll(mops);
  }

  private String whereabouts() {
    return working.stream().map(thread -> place(thread.getStackTrace())).collect(joining());
  }

  private static String place(StackTraceElement[] stack) {
    return Stream.of(stack)
        .filter(
            frame ->
                !frame.getClassName().startsWith("java") && !frame.getClassName().startsWith("jdk"))
        .limit(8)
        .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
        .collect(joining(" < ", "\n    at ", ""));
  }

  private static void awaitAll(List<Future<?>> tasks) throws Exception {
    for (Future<?> task : tasks) {
      task.get();
    }
  }
}
