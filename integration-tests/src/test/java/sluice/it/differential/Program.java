package sluice.it.differential;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/** What some producers and consumers do on destinations of their own. It is data only. */
record Program(
    long seed,
    boolean artemis,
    Wire wire,
    boolean topic,
    Treatment treatment,
    List<Sender> senders,
    List<Line> lines,
    List<Browse> browses) {

  /** One producer. Only a transacted one has batches that are not committed. */
  record Sender(boolean transacted, List<Batch> batches) {}

  record Batch(boolean committed, List<Letter> letters) {}

  /** The queue, or one subscription of the topic, with the readers that share its messages. */
  record Line(Kind kind, Filter filter, boolean wildcard, boolean leftEarly, List<Reader> readers) {
    boolean takes(Letter letter) {
      return filter.passes(letter) && (wildcard || letter.branch() == 0);
    }

    /** Whether one reader can get what another gave back. */
    boolean passesBetweenReaders() {
      boolean disjoint =
          readers.stream().map(Reader::filter).toList().equals(List.of(Filter.RED, Filter.BLUE));
      return readers.size() > 1 && !disjoint && readers.stream().anyMatch(Reader::givesBack);
    }
  }

  enum Kind {
    QUEUE,
    PLAIN,
    DURABLE,
    SHARED,
    SHARED_DURABLE;

    /** Whether it keeps its messages while it has no consumer. */
    boolean lasts() {
      return this != PLAIN && this != SHARED;
    }
  }

  /** One consumer after another, on one connection. A late one waits for the senders to finish. */
  record Reader(Filter filter, int prefetch, boolean late, List<Stint> stints) {
    boolean rollsBack() {
      return stints.stream()
          .filter(stint -> stint.ack() == Ack.TRANSACTED)
          .anyMatch(stint -> stint.steps().stream().anyMatch(step -> step.ending() != Ending.KEEP));
    }

    /** Whether messages that were sent to it can return to the broker. */
    boolean givesBack() {
      return stints.size() > 1
          || stints.get(0).steps().stream().anyMatch(step -> step.ending() != Ending.KEEP);
    }
  }

  /**
   * The life of one consumer and its session. It ends after its steps, except that a reader's last
   * goes on, keeping {@code batch} messages at a time, until the line is done.
   */
  record Stint(Ack ack, Style style, List<Step> steps, int batch, Exit exit) {
    /** Follows a reader's last, if the broker is not empty by then. */
    static final Stint MOP = new Stint(Ack.AUTO, Style.TIMED, List.of(), 1, Exit.CONSUMER);

    @Override
    public String toString() {
      return "%s %s %s, then keep %d at a time; close %s".formatted(ack, style, steps, batch, exit);
    }
  }

  record Step(int messages, Ending ending) {
    @Override
    public String toString() {
      return ending + " " + messages;
    }
  }

  enum Ack {
    AUTO,
    DUPS_OK,
    CLIENT,
    INDIVIDUAL,
    TRANSACTED;

    boolean isAutomatic() {
      return this == AUTO || this == DUPS_OK;
    }
  }

  enum Style {
    LISTENER,
    BLOCKING,
    TIMED,
    NO_WAIT;

    boolean polls() {
      return this == TIMED || this == NO_WAIT;
    }
  }

  enum Ending {
    /** Acknowledge or commit. */
    KEEP,
    /** Recover or roll back. */
    GIVE_BACK,
    /** Close with the messages in hand. */
    ABANDON
  }

  /** What is closed first. */
  enum Exit {
    CONSUMER,
    SESSION,
    CONNECTION
  }

  /** A quiet one runs after all senders and before all readers; any other beside them. */
  record Browse(Filter filter, int prefetch, boolean quiet) {}

  /** What all its destinations begin with. */
  String family() {
    return treatment.prefix() + ".p" + seed + ".";
  }

  Stream<Letter> committed() {
    return senders.stream()
        .flatMap(sender -> sender.batches().stream())
        .filter(Batch::committed)
        .flatMap(batch -> batch.letters().stream());
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    text.append("%s %s %s>%n".formatted(wire, topic ? "topic" : "queue", family()));
    for (Sender sender : senders) {
      text.append(sender.transacted() ? "transacted sender\n" : "sender\n");
      for (Batch batch : sender.batches()) {
        batch.letters().forEach(letter -> text.append("  ").append(letter).append('\n'));
        text.append(!sender.transacted() ? "" : batch.committed() ? "  commit\n" : "  rollback\n");
      }
    }
    for (Line line : lines) {
      text.append(
          "line %d: %s %s%s%s%n"
              .formatted(
                  lines.indexOf(line),
                  line.kind(),
                  line.filter(),
                  line.wildcard() ? ", wildcard" : "",
                  line.leftEarly() ? ", left early" : ""));
      for (Reader reader : line.readers()) {
        text.append(
            "  %sreader of %s, prefetch %d%n"
                .formatted(reader.late() ? "late " : "", reader.filter(), reader.prefetch()));
        reader.stints().forEach(stint -> text.append("    ").append(stint).append('\n'));
      }
    }
    return text + browses.stream().map(browse -> browse + "\n").collect(joining());
  }
}
