package sluice.it.differential;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import sluice.it.differential.Connections.Loan;
import sluice.it.differential.Program.Ack;
import sluice.it.differential.Program.Ending;
import sluice.it.differential.Program.Exit;
import sluice.it.differential.Program.Step;
import sluice.it.differential.Program.Stint;
import sluice.it.differential.Program.Style;

/** Carries out one stint: a session and its consumer, which exist once this does. */
final class Consuming {
  /** How often a polling consumer asks. An empty answer proves nothing. */
  private static final long POLL_MILLIS = 100;

  private final Run run;
  private final Reading reading;
  private final int index;
  private final Stint stint;
  private final Loan loan;
  private final Session session;
  private final MessageConsumer consumer;
  private final long openedMillis = System.currentTimeMillis();
  private final Deque<Step> steps;
  private final List<Message> inHand = new ArrayList<>();
  private final List<Integer> entries = new ArrayList<>();
  private final CompletableFuture<Void> over = new CompletableFuture<>();
  private boolean endsAfterSteps;
  private boolean closing;

  Consuming(Run run, Reading reading, int index, Stint stint) throws JMSException {
    this.run = run;
    this.reading = reading;
    this.index = index;
    this.stint = stint;
    loan = reading.loan;
    steps = new ArrayDeque<>(stint.steps());
    session = loan.connection().createSession(stint.ack() == Ack.TRANSACTED, mode());
    Destination from = run.destination(session, reading.line.wildcard() ? "*" : "b0");
    String name = reading.subscription;
    String selector = reading.reader.filter().selector;
    consumer =
        switch (reading.line.kind()) {
          case QUEUE, PLAIN -> session.createConsumer(from, selector);
          case DURABLE -> session.createDurableSubscriber((Topic) from, name, selector, false);
          case SHARED -> session.createSharedConsumer((Topic) from, name, selector);
          case SHARED_DURABLE -> session.createSharedDurableConsumer((Topic) from, name, selector);
        };
  }

  /** Takes messages until the given end or, if asked, the last step. Then it closes. */
  void consume(CompletableFuture<?> end, boolean endsAfterSteps) throws Exception {
    this.endsAfterSteps = endsAfterSteps;
    CompletableFuture<?> either = CompletableFuture.anyOf(over, end);
    if (stint.style() == Style.LISTENER) {
      consumer.setMessageListener(message -> run.attempt(() -> handle(message)));
      either.get();
    } else if (stint.style() == Style.BLOCKING) {
      Future<?> receiving = run.start(() -> receiveUntil(either));
      either.get();
      if (!over.isDone()) {
        stopSettling();
        consumer.close(); // Ends the receive.
      }
      receiving.get();
    } else {
      receiveUntil(either);
    }
    close();
  }

  void close() throws JMSException {
    stopSettling();
    if (stint.exit() == Exit.CONNECTION) {
      loan.reconnect();
      return;
    }
    if (stint.exit() == Exit.CONSUMER) {
      consumer.close();
    }
    session.close();
  }

  private void receiveUntil(CompletableFuture<?> end) throws JMSException {
    while (!end.isDone()) {
      Message message = receive();
      if (message != null) {
        handle(message);
      } else {
        settle();
        if (stint.style() == Style.NO_WAIT) {
          LockSupport.parkNanos(MILLISECONDS.toNanos(POLL_MILLIS));
        }
      }
    }
  }

  private @Nullable Message receive() throws JMSException {
    try {
      return switch (stint.style()) {
        case TIMED -> consumer.receive(POLL_MILLIS);
        case NO_WAIT -> consumer.receiveNoWait();
        default -> consumer.receive();
      };
    } catch (JMSException e) {
      if (isClosing()) {
        return null;
      }
      throw e;
    }
  }

  private synchronized void handle(Message message) throws JMSException {
    inHand.add(message);
    entries.add(reading.ledger.take(run.delivery(reading.index, index, message, openedMillis)));
    int wanted = steps.isEmpty() ? stint.batch() : steps.peek().messages();
    if (closing || over.isDone() || inHand.size() >= wanted || !reading.ledger.expectsMore()) {
      settle();
    }
  }

  private synchronized void settle() throws JMSException {
    if (inHand.isEmpty()) {
      return;
    }
    Ending ending = steps.isEmpty() ? Ending.KEEP : steps.remove().ending();
    if (stint.ack().isAutomatic()) {
      reading.ledger.settle(entries, Ending.KEEP);
    } else if (closing || over.isDone() || ending == Ending.ABANDON) {
      reading.ledger.settle(entries, Ending.ABANDON);
    } else if (ending == Ending.KEEP) {
      acknowledge();
      reading.ledger.settle(entries, Ending.KEEP);
    } else {
      reading.ledger.settle(entries, Ending.GIVE_BACK);
      if (stint.ack() == Ack.TRANSACTED) {
        session.rollback();
      } else {
        session.recover();
      }
    }
    inHand.clear();
    entries.clear();
    if (endsAfterSteps && steps.isEmpty()) {
      over.complete(null);
    }
  }

  private void acknowledge() throws JMSException {
    if (stint.ack() == Ack.TRANSACTED) {
      session.commit();
      return;
    }
    int first = stint.ack() == Ack.INDIVIDUAL ? 0 : inHand.size() - 1;
    for (int i = inHand.size() - 1; i >= first; i--) {
      inHand.get(i).acknowledge();
    }
  }

  /** A listener is called until its consumer has closed, but must no longer use the session. */
  private synchronized void stopSettling() throws JMSException {
    closing = true;
    settle();
  }

  private synchronized boolean isClosing() {
    return closing;
  }

  private int mode() {
    return switch (stint.ack()) {
      case AUTO -> Session.AUTO_ACKNOWLEDGE;
      case DUPS_OK -> Session.DUPS_OK_ACKNOWLEDGE;
      case CLIENT -> Session.CLIENT_ACKNOWLEDGE;
      case INDIVIDUAL -> run.program.wire().individualMode;
      case TRANSACTED -> Session.SESSION_TRANSACTED;
    };
  }
}
