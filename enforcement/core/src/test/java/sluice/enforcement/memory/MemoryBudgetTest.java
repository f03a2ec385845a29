package sluice.enforcement.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;

class MemoryBudgetTest {
  private final MemoryBudget budget = new MemoryBudget(1_600_000);

  @Test
  void allUsesTogetherStayWithinTheBudget() {
    List<MemoryLease> leases = new ArrayList<>();
    for (MemoryUse use : MemoryUse.values()) {
      for (int owner = 0; owner < 50; owner++) {
        leases.add(filled(use));
      }
    }

    assertThat(budget.used()).isBetween(1_590_000L, 1_600_000L);
    leases.forEach(MemoryLease::end);
    assertThat(budget.used()).isZero();
  }

  @Test
  void oneUseCannotCrowdOutAnother() {
    MemoryLease readAhead = filled(MemoryUse.READ_AHEAD);

    assertThat(budget.used()).isLessThanOrEqualTo(200_000);
    assertThat(budget.lease(MemoryUse.SORTING).take(700_000)).isTrue();
    readAhead.end();
  }

  @Test
  void noOtherUseTakesWhatKeepsProducersInOrder() {
    MemoryLease sorting = budget.lease(MemoryUse.SORTING);
    sorting.force(2_000_000);

    assertThat(budget.lease(MemoryUse.SHAPED_COPIES).overdraft()).isPositive();
    assertThat(budget.lease(MemoryUse.PRODUCER_ORDER).overdraft()).isZero();
    sorting.end();
  }

  @Test
  void directBuffersDoNotGrowWithALargeHeap() {
    MemoryLease lease = new MemoryBudget(8L << 30).lease(MemoryUse.DIRECT_READ_AHEAD);

    lease.force(65 << 20);

    assertThat(lease.overdraft()).isEqualTo(1 << 20);
  }

  @Test
  void whatIsForcedShowsAsAnOverdraft() {
    MemoryLease lease = budget.lease(MemoryUse.READ_AHEAD);

    lease.force(200_100);
    assertThat(lease.overdraft()).isEqualTo(100);
    lease.give(100);
    assertThat(lease.overdraft()).isZero();
  }

  @Test
  void anEqualShareShrinksAsOthersComeAndGrowsAsTheyGo() {
    MemoryBudget.Lease first = budget.lease(MemoryUse.REPLACE_KEYS);
    MemoryLease second = budget.lease(MemoryUse.REPLACE_KEYS);
    first.force(90_000);
    assertThat(first.exceedsEqualShare()).isFalse();

    second.force(1);
    assertThat(first.exceedsEqualShare()).isTrue();
    second.give(1);
    assertThat(first.exceedsEqualShare()).isFalse();
  }

  @Test
  void aLeaseThatIsAbandonedGivesItsMemoryBack() {
    budget.lease(MemoryUse.SORTING).force(1000);

    await()
        .until(
            () -> {
              System.gc();
              return budget.used() == 0;
            });
  }

  private MemoryLease filled(MemoryUse use) {
    MemoryLease lease = budget.lease(use);
    while (lease.take(1000)) {}
    return lease;
  }
}
