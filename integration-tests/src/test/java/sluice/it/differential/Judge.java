package sluice.it.differential;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toMap;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import sluice.it.differential.Program.Ack;
import sluice.it.differential.Program.Browse;
import sluice.it.differential.Program.Ending;
import sluice.it.differential.Program.Kind;
import sluice.it.differential.Program.Line;
import sluice.it.differential.Program.Reader;
import sluice.it.differential.Program.Stint;
import sluice.it.differential.Program.Style;

/**
 * Says which rules a history breaks. The program alone fixes which messages must arrive, so two
 * histories that pass have delivered the same ones, but for those that timing may expire.
 */
final class Judge {
  private final Program program;
  private final boolean managed;
  private final Precedence precedence;
  private final Map<Integer, Letter> sent;
  private final List<String> faults = new ArrayList<>();

  private Judge(Program program, boolean managed) {
    this.program = program;
    this.managed = managed;
    precedence = new Precedence(program, managed);
    sent = program.committed().collect(toMap(Letter::number, identity()));
  }

  /** Takes whether the broker had the agent, without which a policy reorders nothing. */
  static List<String> faults(Program program, History history, boolean managed) {
    Judge judge = new Judge(program, managed);
    judge.faults.addAll(history.mishaps());
    for (int i = 0; i < history.lines().size(); i++) {
      judge.line("line " + i, program.lines().get(i), history.lines().get(i));
    }
    for (int i = 0; i < history.browses().size(); i++) {
      judge.browse(program.browses().get(i), history.browses().get(i));
    }
    return judge.faults;
  }

  private void line(String where, Line line, List<Delivery> all) {
    List<Delivery> known =
        intact(
            where,
            all,
            delivery -> {
              Letter letter = sent.get(delivery.number());
              return line.takes(letter)
                  && line.readers().get(delivery.reader()).filter().passes(letter);
            });
    for (Delivery delivery : known) {
      check(!delivery.early(), where, "came before its time", delivery);
      check(!delivery.stale(), where, "came although expired", delivery);
    }
    repeats(where, line, known);
    List<Delivery> kept = known.stream().filter(Delivery::kept).toList();
    if (line.leftEarly()) {
      complete(where, known, letter -> line.takes(letter) && isPassed(letter, known));
    } else {
      complete(where, kept, line::takes);
    }
    order(where, line, firsts(known));
    if (!line.passesBetweenReaders()) {
      order(where + ", as kept", line, firsts(kept));
    }
  }

  private void browse(Browse browse, List<Delivery> all) {
    Predicate<Letter> shown = letter -> letter.branch() == 0 && browse.filter().passes(letter);
    List<Delivery> known = intact("browser", all, one -> shown.test(sent.get(one.number())));
    // A browse is no snapshot: what a reader gives back meanwhile enters the queue anew.
    boolean reenters =
        !browse.quiet() && program.lines().get(0).readers().stream().anyMatch(Reader::givesBack);
    // Artemis shows a paged message again if it comes into memory meanwhile.
    boolean depages = program.artemis() && program.treatment().spilling();
    if (!reenters && !depages) {
      Set<Integer> seen = new HashSet<>();
      known.forEach(one -> check(seen.add(one.number()), "browser", "repeated", one));
    }
    // Classic shows only what fits into the queue's memory.
    if (browse.quiet() && (program.artemis() || !program.treatment().spilling())) {
      complete("browser", known, shown.and(letter -> !letter.isScheduled()));
      inOrder("browser", firsts(known), false);
    }
  }

  /** Returns those that were sent to this consumer. */
  private List<Delivery> intact(String where, List<Delivery> all, Predicate<Delivery> belongs) {
    List<Delivery> known = new ArrayList<>();
    for (Delivery delivery : all) {
      Letter letter = sent.get(delivery.number());
      if (check(letter != null && belongs.test(delivery), where, "never sent here", delivery)) {
        known.add(delivery);
        String contents = Contents.of(program.seed(), letter);
        check(
            contents.equals(delivery.contents()),
            where,
            "corrupted",
            delivery + " is " + delivery.contents() + ", not " + contents);
      }
    }
    return known;
  }

  private void repeats(String where, Line line, List<Delivery> deliveries) {
    Map<Integer, Delivery> latest = new HashMap<>();
    for (Delivery delivery : deliveries) {
      Delivery before = latest.put(delivery.number(), delivery);
      if (before != null && !mayReadStoreAgain(line, delivery)) {
        check(
            delivery.redelivered()
                || mayLoseMark(line, before, delivery)
                || isLeftOutAtClose(line, before, delivery, deliveries),
            where,
            "repeated without the mark",
            delivery);
        check(
            !before.kept() || mayLoseAcknowledgement(line, before, delivery),
            where,
            "repeated after its acknowledgement",
            delivery);
      }
    }
  }

  /**
   * Once a message that came back to a durable subscription has expired, a stock Classic can read
   * the others that came back from its store as well.
   */
  private boolean mayReadStoreAgain(Line line, Delivery again) {
    return !program.artemis()
        && line.kind() == Kind.DURABLE
        && again.stint() > 0
        && !managed
        && sent.values().stream().anyMatch(letter -> letter.persistent() && letter.mayExpire());
  }

  /** The cases in which a stock broker or its client does not mark a repeat either. */
  private boolean mayLoseMark(Line line, Delivery before, Delivery again) {
    if (program.wire() == Wire.CORE) {
      // It counts a delivery only when told of it, which individual acknowledgement does not do.
      return stintOf(line, before).ack() == Ack.INDIVIDUAL;
    }
    if (program.artemis()
        && program.wire() == Wire.AMQP
        && stintOf(line, before).ack() == Ack.TRANSACTED) {
      // Now and then it does not count one of the deliveries of a rollback.
      return !before.kept();
    }
    if (before.sharesConsumerWith(again)) {
      return false;
    }
    if (program.wire() == Wire.AMQP) {
      // Closing an AMQP consumer can release what it had, which counts as never delivered.
      return !before.kept();
    }
    // A closing OpenWire consumer names only the last message that it saw. After a redelivery,
    // that may be an earlier one than it once had.
    return before.ending() == Ending.GIVE_BACK
        // A queue marks none unless it still has the last one, which may have expired.
        || (line.kind() == Kind.QUEUE
            && (line.wildcard() || sent.values().stream().anyMatch(Letter::mayExpire)))
        // A stock Classic takes the order of arrival for that of delivery.
        || (line.kind() == Kind.DURABLE && !program.artemis() && !managed && !isOneStream());
  }

  /**
   * A listener that is being closed can forget one acknowledgement and still send the next.
   * Classic's queue then no longer has the last message that was seen, and marks none.
   */
  private boolean isLeftOutAtClose(Line line, Delivery before, Delivery again, List<Delivery> all) {
    Delivery last = all.stream().filter(before::sharesConsumerWith).reduce(before, (a, b) -> b);
    return !program.artemis()
        && line.kind() == Kind.QUEUE
        && mayLoseAcknowledgement(line, before, again)
        && all.stream()
            .skip(all.lastIndexOf(last) + 1L)
            .noneMatch(later -> later.number() == last.number());
  }

  private boolean isOneStream() {
    return sent.values().stream().noneMatch(Letter::isScheduled)
        && sent.values().stream()
                .map(letter -> List.of(letter.sender(), letter.branch(), letter.persistent()))
                .distinct()
                .count()
            <= 1;
  }

  /** JMS allows that of a lazy consumer, and of an automatic listener's last calls as it closes. */
  private static boolean mayLoseAcknowledgement(Line line, Delivery before, Delivery again) {
    Stint stint = stintOf(line, before);
    return !before.sharesConsumerWith(again)
        && (stint.ack() == Ack.DUPS_OK
            || (stint.ack() == Ack.AUTO && stint.style() == Style.LISTENER));
  }

  private static Stint stintOf(Line line, Delivery delivery) {
    List<Stint> stints = line.readers().get(delivery.reader()).stints();
    return delivery.stint() < stints.size() ? stints.get(delivery.stint()) : Stint.MOP;
  }

  private void complete(String where, List<Delivery> deliveries, Predicate<Letter> due) {
    Set<Integer> lost =
        sent.values().stream()
            .filter(due.and(letter -> !letter.mayExpire()))
            .map(Letter::number)
            .collect(toCollection(TreeSet::new));
    deliveries.forEach(delivery -> lost.remove(delivery.number()));
    check(lost.isEmpty(), where, "lost", lost);
  }

  /** Whether one that must follow it has arrived. */
  private boolean isPassed(Letter letter, List<Delivery> deliveries) {
    return deliveries.stream().anyMatch(one -> precedence.holds(letter, sent.get(one.number())));
  }

  private void order(String where, Line line, List<Delivery> deliveries) {
    // Qpid's rollback releases its prefetch, and those still on their way then pass it.
    if (program.wire() == Wire.AMQP && line.readers().stream().anyMatch(Reader::rollsBack)) {
      return;
    }
    // What a rival gave back comes after a reader's own later messages.
    boolean inherits = line.passesBetweenReaders();
    // Artemis hands a grouped message to its owner from a rival's place in the queue, which a
    // selector can put further on. Sluice keeps each group in order then; a stock broker does not.
    boolean jumps =
        program.artemis()
            && line.readers().stream().map(Reader::filter).distinct().count() > 1
            && sent.values().stream().anyMatch(letter -> letter.group() != null);
    if (jumps && !managed) {
      return;
    }
    if (!inherits && !jumps) {
      deliveries.stream()
          .collect(groupingBy(Delivery::reader))
          .values()
          .forEach(own -> inOrder(where, own, false));
    }
    // Artemis gives a group its next owner before it has taken back what the last one left, and
    // Qpid releases its prefetch piecemeal.
    boolean handsOverGroups = !program.artemis() && program.wire() == Wire.OPENWIRE;
    if (line.readers().size() > 1 && (!inherits || handsOverGroups)) {
      inOrder(where, deliveries, true);
    }
  }

  private void inOrder(String where, List<Delivery> deliveries, boolean groupsOnly) {
    for (int i = 0; i < deliveries.size(); i++) {
      Letter first = sent.get(deliveries.get(i).number());
      for (Delivery later : deliveries.subList(i + 1, deliveries.size())) {
        Letter second = sent.get(later.number());
        boolean grouped = Precedence.shareGroup(first, second);
        if (precedence.holds(second, first) && (grouped || !groupsOnly)) {
          String fault = grouped ? "reordered in a group" : "reordered";
          check(false, where, fault, deliveries.get(i) + " before " + later);
          return;
        }
      }
    }
  }

  private static List<Delivery> firsts(List<Delivery> deliveries) {
    Set<Integer> seen = new HashSet<>();
    return deliveries.stream().filter(delivery -> seen.add(delivery.number())).toList();
  }

  private boolean check(boolean holds, String where, String fault, Object what) {
    if (!holds) {
      faults.add(where + ": " + fault + ": " + what);
    }
    return holds;
  }
}
