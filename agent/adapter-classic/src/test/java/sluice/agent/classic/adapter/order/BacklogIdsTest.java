package sluice.agent.classic.adapter.order;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.command.ProducerId;
import org.junit.jupiter.api.Test;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.SortKey;

class BacklogIdsTest {
  private final CountingLease lease = new CountingLease();

  private record Listed(MessageId id, SortKey key) {}

  @Test
  void idsComeBackWholeAndInOrderAndTheirMemoryWithThem() {
    SplittableRandom random = new SplittableRandom(1);
    BacklogIds ids = new BacklogIds(lease, Long.MAX_VALUE);
    List<Listed> expected = new ArrayList<>();
    long sequence = 0;
    for (int step = 0; step < 20_000 || !expected.isEmpty(); step++) {
      if (step < 20_000 && (expected.isEmpty() || random.nextInt(100) < 55)) {
        sequence += random.nextBoolean() ? 1 : random.nextLong(1, 1L << 40);
        MessageId id = id(step / 3000 + random.nextInt(3), sequence);
        id.setBrokerSequenceId(random.nextBoolean() ? step : random.nextLong());
        expected.add(new Listed(id, key("t" + random.nextInt(4))));
        assertThat(ids.add(id, expected.get(expected.size() - 1).key())).isTrue();
        continue;
      }
      boolean oldest = random.nextBoolean();
      BacklogIds.KeyList list = oldest ? ids.oldest() : ids.nextInTurn();
      Listed due =
          expected.stream().filter(each -> oldest || each.key().equals(list.key)).findFirst().get();
      MessageId first = ids.firstOf(list);
      assertThat(first).isEqualTo(due.id());
      assertThat(first.getBrokerSequenceId()).isEqualTo(due.id().getBrokerSequenceId());
      assertThat(ids.contains(first)).isTrue();
      ids.removeFirstOf(list);
      expected.remove(due);
      assertThat(ids.contains(first)).isFalse();
      assertThat(ids.size()).isEqualTo(expected.size());
    }

    assertThat(lease.held).isZero();
  }

  @Test
  void anIdTakesAFewBytesAndNoneIsListedPastTheLimit() {
    BacklogIds ids = new BacklogIds(lease, 100_000);
    int count = 0;
    while (ids.add(id(1, ++count), key("a"))) {}

    assertThat(count).isGreaterThan(100_000 / 8);
    assertThat(lease.held).isLessThanOrEqualTo(100_000);
  }

  private static MessageId id(int producer, long sequence) {
    return new MessageId(new ProducerId("ID:host-1-1-1:1:1:" + producer), sequence);
  }

  private static SortKey key(String tenant) {
    return new SortKey(4, tenant, null, true, 1);
  }

  private static final class CountingLease implements MemoryLease {
    long held;

    @Override
    public boolean take(long bytes, Claim claim) {
      force(bytes);
      return true;
    }

    @Override
    public void force(long bytes) {
      held += bytes;
    }

    @Override
    public long overdraft() {
      return 0;
    }

    @Override
    public void end() {}
  }
}
