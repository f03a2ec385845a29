package sluice.it.differential;

import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.it.differential.Connections.Loan;
import sluice.it.differential.Program.Kind;
import sluice.it.differential.Program.Line;
import sluice.it.differential.Program.Reader;
import sluice.it.differential.Program.Stint;

/** Carries out one reader. Its subscription exists once this does. */
final class Reading {
  final Line line;
  final int index;
  final Reader reader;
  final Ledger ledger;
  final String subscription;
  final Loan loan;
  private final Run run;
  private final CompletableFuture<Void> finished = new CompletableFuture<>();
  private @Nullable Consuming first;

  Reading(Run run, int lineIndex, int index, Ledger ledger) throws JMSException {
    this.run = run;
    this.index = index;
    this.ledger = ledger;
    line = run.program.lines().get(lineIndex);
    reader = line.readers().get(index);
    subscription = "p" + run.program.seed() + "s" + lineIndex;
    // Those who share a subscription must not differ in their client ids.
    boolean shares = line.kind() == Kind.SHARED || line.kind() == Kind.SHARED_DURABLE;
    loan = run.borrow(reader.prefetch(), !shares);
    if (!reader.late() || !line.kind().lasts()) {
      first = open(0);
    } else if (line.kind() != Kind.QUEUE) {
      open(0).close();
    }
  }

  /** Takes all readers of the program. */
  void read(List<Reading> all) throws Exception {
    CompletableFuture<?> end = ledger.done;
    // Artemis would delete the subscription under a rival that is just opening its consumer.
    for (Reading other : all) {
      if (line.kind() == Kind.SHARED && index == 0 && other.ledger == ledger && other != this) {
        end = CompletableFuture.allOf(end, other.finished);
      }
    }
    int count = reader.stints().size();
    for (int i = 0; i < count && (i == 0 || !ledger.done.isDone()); i++) {
      Consuming consuming = i == 0 && first != null ? first : open(i);
      consuming.consume(end, i < count - 1 || line.leftEarly());
    }
    loan.flush();
    finished.complete(null);
  }

  /** Takes whatever is left after the last stint, for the judge to see. */
  void mopUp(CompletableFuture<?> end) throws Exception {
    new Consuming(run, this, reader.stints().size(), Stint.MOP).consume(end, false);
    loan.flush();
  }

  void unsubscribe() throws JMSException {
    if (index == 0 && line.kind().lasts() && line.kind() != Kind.QUEUE) {
      try (Session session = loan.connection().createSession(false, Session.AUTO_ACKNOWLEDGE)) {
        session.unsubscribe(subscription);
      }
    }
  }

  private Consuming open(int stint) throws JMSException {
    return new Consuming(run, this, stint, reader.stints().get(stint));
  }
}
