package sluice.it.differential.setups;

import static java.util.Comparator.comparing;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import sluice.it.differential.Contents;
import sluice.it.differential.Letter;
import sluice.it.differential.Treatment.Rank;

/** The rules of the scenarios accept what is right, and name each kind of wrong. */
class VerdictTest {
  private final Scenario queue =
      first(
          SetUp.CLASSIC_SIMPLEX, each -> each.route() == Route.QUEUE && each.targets().size() == 1);
  private final List<Letter> got = new ArrayList<>(queue.letters().toList());

  @Test
  void aSeedFixesItsScenario() {
    for (SetUp setUp : SetUp.values()) {
      assertThat(Scenarios.of(setUp, 7)).isEqualTo(Scenarios.of(setUp, 7));
      assertThat(Scenarios.of(setUp, 7).producers())
          .isNotEqualTo(Scenarios.of(setUp, 8).producers());
    }
  }

  @Test
  void onlySluiceMayPutImportantMessagesFirst() {
    assertThat(faults(queue, got, Order.STOCK)).isEmpty();
    got.sort(comparing(Letter::grade).reversed());

    assertThat(faults(queue, got, Order.SORTED)).isEmpty();
    assertThat(faults(queue, got, Order.STOCK)).contains("out of order");
  }

  @Test
  void messagesOfOneImportanceMustKeepTheirOrder() {
    Collections.reverse(got);

    assertThat(faults(queue, got, Order.SORTED)).contains("out of order");
  }

  @Test
  void aBreakOfOrderIsToldFromEveryOtherFault() {
    assertThat(verdict(queue, got, Order.SORTED).breaksOnlyOrder()).isFalse();
    Collections.reverse(got);
    assertThat(verdict(queue, got, Order.SORTED).breaksOnlyOrder()).isTrue();
    got.remove(0);
    assertThat(verdict(queue, got, Order.SORTED).breaksOnlyOrder()).isFalse();
  }

  @Test
  void aLostMessageAndARepeatedOneAreNamed() {
    got.set(3, got.get(2));

    assertThat(faults(queue, got, Order.SORTED)).contains("1 missing [3]", "1 repeated [2]");
  }

  @Test
  void aChangedMessageAndAStrayOneAreNamed() {
    List<Receipt> receipts = List.of(new Receipt(0, 0, "other"), new Receipt(0, 9999, ""));

    assertThat(Verdict.of(queue, List.of(receipts), List.of(), Order.SORTED).faults().toString())
        .contains("came as other", "not meant for it [9999]");
  }

  @Test
  void aLastValueQueueMaySkipOlderValuesButNotEndOnOne() {
    Scenario scenario = first(SetUp.ARTEMIS_SINGLE, each -> each.route() == Route.LAST_VALUE);
    List<Letter> values =
        new ArrayList<>(
            scenario
                .letters()
                .filter(each -> scenario.targets().get(0).due().contains(each.number()))
                .toList());
    assertThat(faults(scenario, values, Order.SORTED)).isEmpty();
    values.add(scenario.letters().filter(each -> !values.contains(each)).findFirst().orElseThrow());

    assertThat(faults(scenario, values, Order.SORTED)).contains("1 after a newer value");
  }

  /** One that is sorted by grade alone. */
  private static Scenario first(SetUp setUp, Predicate<Scenario> wanted) {
    return LongStream.range(1, 10_000)
        .mapToObj(seed -> Scenarios.of(setUp, seed))
        .filter(each -> each.treatment().rank() == Rank.SELECTOR && !each.treatment().fair())
        .filter(each -> !each.treatment().schedules())
        .filter(wanted)
        .findFirst()
        .orElseThrow();
  }

  private static String faults(Scenario scenario, List<Letter> got, Order order) {
    return String.join("\n", verdict(scenario, got, order).faults());
  }

  private static Verdict verdict(Scenario scenario, List<Letter> got, Order order) {
    List<Receipt> receipts =
        got.stream()
            .map(each -> new Receipt(0, each.number(), Contents.of(scenario.seed(), each)))
            .toList();
    return Verdict.of(scenario, List.of(receipts), List.of(), order);
  }
}
