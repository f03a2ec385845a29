package sluice.enforcement.order;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import sluice.enforcement.memory.MemoryBudget;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;
import sluice.spi.order.SortKey;

class UnrankedCountsTest {
  private final RoundRobinRankAssigner ranks = new RoundRobinRankAssigner();
  private final MemoryLease lease = new MemoryBudget(2 * 1000).lease(MemoryUse.SORTING);
  private final UnrankedCounts unranked = new UnrankedCounts(lease, ranks);

  private static SortKey tenant(String name) {
    return new SortKey(4, name, null, true, 0);
  }

  private static SortKey grouped(int level, String name) {
    return new SortKey(level, null, name, true, 0);
  }

  private void consume(SortKey sortKey, long messageId) {
    unranked.removed(sortKey, messageId);
    unranked.acknowledged(sortKey, messageId);
  }

  @Test
  void aTenantIsHeldUntilAllItsMessagesHaveGoneEvenIfTheLastGoesFirst() {
    unranked.add(tenant("a"), 1);
    unranked.add(tenant("a"), 2);
    consume(tenant("a"), 2);

    assertThat(unranked.holds(tenant("a"))).isTrue();
    assertThat(unranked.holds(tenant("b"))).isFalse();
    consume(tenant("a"), 1);
    assertThat(unranked.isEmpty()).isTrue();
  }

  @Test
  void aMessageInFlightHoldsItsTenantAndComesBackToItsLevel() {
    unranked.add(tenant("a"), 5);
    unranked.removed(tenant("a"), 5);

    assertThat(unranked.holds(tenant("a"))).isTrue();
    assertThat(unranked.returned(tenant("a"), 5)).isEqualTo(4);
    assertThat(unranked.returned(tenant("a"), 3)).as("one from before").isEqualTo(-1);
  }

  @Test
  void aGroupStaysBehindItsRankedMessages() {
    ranks.enter(grouped(2, "g"));

    assertThat(unranked.add(grouped(7, "g"), 1)).isEqualTo(2);
    assertThat(unranked.add(grouped(9, "g"), 2)).isEqualTo(2);
    assertThat(unranked.add(grouped(7, "other"), 3)).isEqualTo(7);
  }

  @Test
  void withoutRoomOneCountHoldsAllNamesAndAllRoomComesBack() {
    ranks.enter(grouped(2, "late"));
    for (int i = 0; i < 100; i++) {
      unranked.add(grouped(7, "g" + i), i);
    }

    assertThat(unranked.holds(grouped(7, "unseen"))).isTrue();
    assertThat(unranked.add(grouped(7, "late"), 100)).isEqualTo(2);
    for (int i = 0; i < 100; i++) {
      consume(grouped(7, "g" + i), i);
    }
    consume(grouped(7, "late"), 100);
    assertThat(unranked.isEmpty()).isTrue();
    assertThat(lease.take(1000, MemoryLease.Claim.URGENT)).isTrue();
  }
}
