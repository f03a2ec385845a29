package sluice.enforcement.order;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import sluice.enforcement.PolicyQueueSorter;
import sluice.enforcement.memory.MemoryBudget;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;
import sluice.spi.order.Rank;
import sluice.spi.order.SortKey;

class OrderTest {
  private record Job(int number, SortKey kind) {}

  /** A line as the adapters build it: a sorted front, and a backlog whose head joins it. */
  private static final class Line {
    final MemoryLease lease;
    final RoundRobinRankAssigner ranks = new RoundRobinRankAssigner();
    final FifoBacklogIndex kinds;
    final TreeMap<Rank, Job> front = new TreeMap<>();
    final Deque<Job> backlog = new ArrayDeque<>();
    final Set<Job> charged = new HashSet<>();
    Job head;

    Line(MemoryBudget memoryBudget) {
      lease = memoryBudget.lease(MemoryUse.SORTING);
      kinds = new FifoBacklogIndex(lease);
    }

    void add(Job job) {
      if (kinds.mayBypass(job.kind)
          && lease.take(
              100, PolicyQueueSorter.claimOf(job.kind, ranks.tenantCountOf(job.kind), 4))) {
        charged.add(job);
        front.put(ranks.enter(job.kind), job);
      } else {
        backlog.add(job);
        kinds.added(job.kind, job.number);
      }
    }

    Job take() {
      if (head == null && (head = backlog.poll()) != null) {
        kinds.removed(head.kind, head.number);
        front.put(ranks.enter(head.kind), head);
      }
      Map.Entry<Rank, Job> first = front.pollFirstEntry();
      if (first == null) {
        return null;
      }
      ranks.leave(first.getKey());
      lease.give(charged.remove(first.getValue()) ? 100 : 0);
      head = first.getValue().equals(head) ? null : head;
      return first.getValue();
    }
  }

  @Property(tries = 300, seed = "11")
  void whateverTheRoomGroupsAndTenantsKeepTheirOrderAndAllRoomComesBack(
      @ForAll long seed, @ForAll boolean fair, @ForAll @IntRange(max = 300) int hundredsOfBytes) {
    Random random = new Random(seed);
    MemoryBudget memoryBudget = new MemoryBudget(2 * 100L * hundredsOfBytes);
    Line line = new Line(memoryBudget);
    List<Job> taken = new ArrayList<>();
    for (int number = 0; number < 400; number++) {
      int level = 1 + 3 * random.nextInt(3);
      line.add(
          new Job(
              number,
              new SortKey(
                  level,
                  fair ? "t" + random.nextInt(6) : null,
                  random.nextInt(3) == 0 ? "g" + random.nextInt(20) : null,
                  fair || level > 1,
                  0)));
      if (random.nextInt(3) == 0) {
        taken.add(line.take());
      }
    }
    for (Job job; (job = line.take()) != null; ) {
      taken.add(job);
    }

    assertThat(taken).hasSize(400).doesNotHaveDuplicates();
    assertThat(
            taken.stream()
                .collect(
                    Collectors.groupingBy(
                        job ->
                            job.kind.group != null
                                ? job.kind.group
                                : job.kind.level + " " + job.kind.tenant,
                        Collectors.mapping(Job::number, Collectors.toList())))
                .values())
        .allSatisfy(numbers -> assertThat(numbers).isSorted());
    assertThat(
            memoryBudget
                .lease(MemoryUse.SORTING)
                .take(100L * hundredsOfBytes, MemoryLease.Claim.URGENT))
        .isTrue();
  }

  @Test
  void aNewcomerTakesTurnsWithATenantThatFilledTheRoomForBulk() {
    Line line = new Line(new MemoryBudget(2 * 100_000));
    for (int number = 0; number < 5005; number++) {
      line.add(new Job(number, new SortKey(4, number < 5000 ? "A" : "B", null, true, 0)));
    }

    assertThat(Stream.generate(line::take).limit(10).map(Job::number))
        .containsExactly(0, 5000, 1, 5001, 2, 5002, 3, 5003, 4, 5004);
  }

  @Test
  void aTenantThatCameLateHasSavedNothingUp() {
    RoundRobinRankAssigner ranks = new RoundRobinRankAssigner();
    TreeMap<Rank, String> line = new TreeMap<>();
    IntStream.range(0, 100)
        .forEach(i -> line.put(ranks.enter(new SortKey(4, "A", null, true, 0)), "A"));
    IntStream.range(0, 90).forEach(i -> ranks.leave(line.pollFirstEntry().getKey()));

    IntStream.range(0, 3)
        .forEach(i -> line.put(ranks.enter(new SortKey(4, "B", null, true, 0)), "B"));

    assertThat(String.join("", line.values())).startsWith("ABABABA");
  }

  @Test
  void onlyALessImportantOneOfItsGroupCostsAMessageItsStanding() {
    SortKey low = new SortKey(1, null, "g", false, 0);
    SortKey high = new SortKey(7, null, "g", true, 0);
    SortKey later = new SortKey(7, null, null, true, 0);

    FifoBacklogIndex behindALowOne =
        new FifoBacklogIndex(new MemoryBudget(2 * 1000).lease(MemoryUse.SORTING));
    behindALowOne.added(low, 1);
    behindALowOne.added(high, 2);
    assertThat(behindALowOne.mayBypass(later)).isTrue();

    FifoBacklogIndex behindAnEqual =
        new FifoBacklogIndex(new MemoryBudget(2 * 1000).lease(MemoryUse.SORTING));
    behindAnEqual.added(high, 1);
    behindAnEqual.added(high, 2);
    behindAnEqual.removed(high, 1);
    assertThat(behindAnEqual.mayBypass(later)).isFalse();

    FifoBacklogIndex afterARollback =
        new FifoBacklogIndex(new MemoryBudget(2 * 1000).lease(MemoryUse.SORTING));
    afterARollback.added(low, 1);
    afterARollback.rolledBack(low);
    afterARollback.added(high, 2);
    assertThat(afterARollback.mayBypass(later)).isFalse();
  }

  /** A message that could not be read has no tenant. */
  @Test
  void aMessageWithoutATenantStaysBehindItsGroupInAFairQueue() {
    RoundRobinRankAssigner ranks = new RoundRobinRankAssigner();
    SortKey grouped = new SortKey(4, "tenant", "group", true, 0);
    ranks.enter(grouped);
    Rank earlier = ranks.enter(grouped);

    assertThat(ranks.enter(new SortKey(4, null, "group", false, 0))).isGreaterThan(earlier);
  }

  @Test
  void aTenantThatLeavesEarlyDoesNotFreeThoseThatShareItsEntry() {
    FifoBacklogIndex backlog = new FifoBacklogIndex(new MemoryBudget(0).lease(MemoryUse.SORTING));
    IntFunction<SortKey> tenant = number -> new SortKey(4, "t" + number, null, true, 0);
    for (int number = 1; number <= 2000; number++) {
      backlog.added(tenant.apply(number), number);
    }

    backlog.removedEarly(tenant.apply(2000), 2000);

    assertThat(backlog.mayBypass(tenant.apply(1999))).isFalse();
  }

  @Test
  void whileABacklogsContentIsUnknownOnlyPlainMessagesGoAround() {
    FifoBacklogIndex backlog =
        new FifoBacklogIndex(new MemoryBudget(2 * 1000).lease(MemoryUse.SORTING));
    List<SortKey> sortKeys =
        List.of(
            new SortKey(7, null, null, true, 0),
            new SortKey(7, "t", null, true, 0),
            new SortKey(7, null, "g", true, 0));

    backlog.holdsUnknown();
    assertThat(sortKeys).extracting(backlog::mayBypass).containsExactly(true, false, false);

    backlog.emptied();
    assertThat(sortKeys).allMatch(backlog::mayBypass);
  }
}
