package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.policy.resolve.SortRequirements;
import sluice.spi.message.Address;

class QueueSorterTest {
  private static final Address JOBS = Address.of(Address.Kind.QUEUE, "jobs");

  @ParameterizedTest(name = "{0} at priority {1}")
  @CsvSource({"urgent, 0, 7", "idle, 9, 1", "plain, 4, 4", "plain, 9, 6", "plain, 0, 2"})
  void theUsualTrafficKeepsItsPrioritiesBetweenThePolicysLevels(
      String flag, int priority, int level) {
    PolicyQueueSorter sorter =
        new PolicyQueueSorter(
            new Simulation(
                    "policies: [{when: {selector: urgent}, importance: high}, {when: {selector: idle}, importance: low}]")
                .enforcer,
            JOBS,
            true);
    Plain message = new Plain();
    message.fields = Map.of(flag, true);
    message.priority = priority;

    assertThat(sorter.sortKeyOf(JOBS, message, null).level).isEqualTo(level);
  }

  @Test
  void onlyAnEditThatConcernsTheLineAsksForANewSort() {
    String own = "policies:\n- {when: {queue: jobs, selector: urgent}, importance: high}\n";
    Simulation simulation = new Simulation(own);
    PolicyQueueSorter sorter = new PolicyQueueSorter(simulation.enforcer, JOBS, false);
    SortRequirements before = sorter.sortOrder();

    simulation.load(own + "- {when: {queue: other}, fair: {by: x}}\n- {limit: {rate: 5/s}}");
    assertThat(sorter.sortOrder()).isSameAs(before);

    simulation.load(own.replace("urgent", "rush"));
    assertThat(sorter.sortOrder()).isNotSameAs(before);
  }
}
