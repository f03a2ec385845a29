package sluice.it.differential;

import static java.util.stream.Collectors.toSet;

import java.util.Set;

/** Which of a program's letters must reach a consumer before which. */
final class Precedence {
  private final Treatment treatment;
  private final boolean managed;
  private final boolean artemis;

  /** On a Classic topic with several durable subscribers, persistent messages pass no others. */
  private final boolean sortsPersistent;

  /** Whether tenants wait in sub-queues. Those of any wildcard subscription do. */
  private final boolean hasSubQueues;

  /** Those that may wait with a less important one of their group, and so be passed like it. */
  private final Set<Letter> heldBack;

  Precedence(Program program, boolean managed) {
    this.managed = managed;
    artemis = program.artemis();
    sortsPersistent =
        artemis
            || program.lines().stream().filter(line -> line.kind() == Program.Kind.DURABLE).count()
                < 2;
    treatment = program.treatment();
    hasSubQueues =
        treatment.schedules()
            || (treatment.fair()
                && program.topic()
                && program.lines().stream().anyMatch(Program.Line::wildcard));
    heldBack =
        program
            .committed()
            .filter(letter -> program.committed().anyMatch(other -> holdsBack(other, letter)))
            .collect(toSet());
  }

  static boolean shareGroup(Letter one, Letter other) {
    return one.group() != null && one.group().equals(other.group());
  }

  boolean holds(Letter earlier, Letter later) {
    if (!jmsOrders(earlier, later)) {
      return false;
    }
    return !managed
        || shareGroup(earlier, later)
        || (treatment.standing(earlier) == treatment.standing(later)
            && treatment.subQueueOf(earlier).equals(treatment.subQueueOf(later))
            && !heldBack.contains(earlier));
  }

  /** JMS promises no order across destinations, delivery modes, priorities or delivery delays. */
  private static boolean jmsOrders(Letter earlier, Letter later) {
    return earlier.number() < later.number()
        && earlier.sender() == later.sender()
        && earlier.branch() == later.branch()
        && earlier.persistent() == later.persistent()
        && earlier.priority() == later.priority()
        && !earlier.isScheduled()
        && !later.isScheduled();
  }

  private boolean holdsBack(Letter other, Letter letter) {
    // Classic keeps no order between destinations or delivery modes, so either may count as first.
    boolean mayBeAhead = artemis ? other.number() < letter.number() : !jmsOrders(letter, other);
    return mayBeAhead
        && shareGroup(other, letter)
        && (treatment.standing(other) < treatment.standing(letter)
            || hasSubQueues
            || (other.persistent() && !sortsPersistent));
  }
}
