package sluice.it.differential.setups;

import static java.util.stream.Collectors.toMap;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import sluice.it.differential.Contents;
import sluice.it.differential.Letter;
import sluice.it.differential.Treatment;
import sluice.it.differential.setups.Scenario.Target;

/**
 * What was wrong with one run of a scenario. Each target must get its due messages, intact and
 * once, and nothing else. A last-value queue may give older values too, but only before newer ones.
 *
 * @param overtaken how many messages came after a later one that a stock broker keeps behind them
 */
record Verdict(List<String> faults, int overtaken) {
  private static final int MOST_SHOWN = 150;

  /** Takes the receipts of each target in their order, and the order that they must have kept. */
  static Verdict of(
      Scenario scenario, List<List<Receipt>> receipts, List<String> mishaps, Order order) {
    boolean sorted = order == Order.SORTED;
    Map<Integer, Letter> letters =
        scenario.letters().collect(toMap(Letter::number, letter -> letter));
    List<String> faults = new ArrayList<>(mishaps);
    int overtaken = 0;
    for (int i = 0; i < receipts.size(); i++) {
      Target target = scenario.targets().get(i);
      List<Receipt> got =
          order == Order.ANY
              ? receipts.get(i).stream().map(Receipt::withoutStoredAge).toList()
              : receipts.get(i);

      List<String> found = wrongMessages(scenario, target, got, letters);
      if (order != Order.ANY && target.ordered() && keepsTransactionsInOrder(scenario, sorted)) {
        Function<Letter, Object> kept =
            sorted ? letter -> sortedSequence(scenario.treatment(), letter) : Verdict::sequence;
        note(found, "out of order", outOfOrder(got, letters, kept));
        overtaken += outOfOrder(got, letters, Verdict::sequence).size();
      }
      if (scenario.route() == Route.LAST_VALUE) {
        note(found, "after a newer value", outOfOrder(got, letters, Letter::tenant));
      }
      if (!found.isEmpty()) {
        faults.add(
            "target %d: %s; it got %s"
                .formatted(i, String.join("; ", found), got.stream().limit(MOST_SHOWN).toList()));
      }
    }
    return new Verdict(faults, overtaken);
  }

  /** Whether messages came out of order, and nothing else was wrong. */
  boolean breaksOnlyOrder() {
    return !faults.isEmpty()
        && faults.stream()
            .allMatch(fault -> fault.matches("target \\d+: \\d+ out of order [^;]*; it got .*"));
  }

  /**
   * A stock Artemis can put a transaction's later message ahead of those that it has paged. It
   * stores what another broker sends in transactions too, and can swap two of those in its pages.
   */
  private static boolean keepsTransactionsInOrder(Scenario scenario, boolean sorted) {
    return !scenario.setUp().isArtemis()
        || !scenario.treatment().spilling()
        || (sorted && scenario.treatment().sorts())
        || (scenario.setUp().reach == SetUp.Reach.LOCAL
            && scenario.producers().stream().allMatch(producer -> producer.batch() == 0));
  }

  private static List<String> wrongMessages(
      Scenario scenario, Target target, List<Receipt> got, Map<Integer, Letter> letters) {
    Set<Integer> seen = new HashSet<>();
    Set<Integer> repeated = new TreeSet<>();
    Set<Integer> stray = new TreeSet<>();
    Set<String> changed = new TreeSet<>();
    for (Receipt receipt : got) {
      Letter letter = letters.get(receipt.number());
      if (!seen.add(receipt.number())) {
        repeated.add(receipt.number());
      }
      if (letter == null
          || (!target.due().contains(letter.number()) && scenario.route() != Route.LAST_VALUE)) {
        stray.add(receipt.number());
      } else if (!asSent(receipt.contents()).equals(asSent(Contents.of(scenario.seed(), letter)))) {
        changed.add(letter + " came as " + receipt.contents());
      }
    }
    Set<Integer> missing = new TreeSet<>(target.due());
    missing.removeAll(seen);
    List<String> found = new ArrayList<>();
    note(found, "missing", missing);
    note(found, "repeated", repeated);
    note(found, "not meant for it", stray);
    changed.stream().findFirst().ifPresent(found::add);
    return found;
  }

  /** A dead letter loses its time to live, and Classic makes it persistent. */
  private static String asSent(String contents) {
    String madePersistent = ", originalDeliveryMode=NON_PERSISTENT";
    return (contents.contains(madePersistent) ? contents.replace(", persistent", "") : contents)
        .replace(madePersistent, "")
        .replace(", expiring", "");
  }

  /** Those that a consumer got after a later one of the same sequence. */
  private static Set<Integer> outOfOrder(
      List<Receipt> got, Map<Integer, Letter> letters, Function<Letter, Object> sequence) {
    Map<Object, Integer> latest = new HashMap<>();
    Set<Integer> passed = new TreeSet<>();
    for (Receipt receipt : got) {
      Letter letter = letters.get(receipt.number());
      if (letter != null) {
        Object key = List.of(receipt.consumer(), sequence.apply(letter));
        if (latest.merge(key, letter.number(), Math::max) > letter.number()) {
          passed.add(letter.number());
        }
      }
    }
    return passed;
  }

  /** JMS keeps the order of one producer's messages of one delivery mode and priority. */
  private static Object sequence(Letter letter) {
    return List.of(letter.sender(), letter.persistent(), letter.priority());
  }

  private static Object sortedSequence(Treatment treatment, Letter letter) {
    return List.of(sequence(letter), treatment.standing(letter), treatment.subQueueOf(letter));
  }

  private static void note(List<String> found, String fault, Set<Integer> numbers) {
    if (!numbers.isEmpty()) {
      found.add(
          "%d %s %s".formatted(numbers.size(), fault, numbers.stream().limit(MOST_SHOWN).toList()));
    }
  }
}
