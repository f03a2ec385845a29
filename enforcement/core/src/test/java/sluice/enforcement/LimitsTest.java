package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.enforcement.SharesTest.assertNear;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.enforcement.memory.MemoryBudget;
import sluice.enforcement.schedule.LimiterChain;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.Rate;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.host.MemoryUse;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

class LimitsTest {
  @ParameterizedTest
  @CsvSource({"10 KB/s, 10e3, 200", "1 MB/s, 1e6, 16000", "100 MB/s, 100e6, 200"})
  void aBandwidthHoldsOverFiveSeconds(String limit, double perSecond, int size) {
    var sim = new Simulation("policies: [{limit: {bandwidth: " + limit + "}}]");
    var one = sim.subscribe("a", "d").flood(size);
    var other = sim.subscribe("b", "d").flood(size);
    sim.runMillis(5000);

    assertNear(one.bytes + other.bytes, 5 * perSecond, 1);
  }

  @Test
  void theTighterOfRateAndBandwidthCounts() {
    var sim =
        new Simulation("policies: [{limit: {rate: 100/s, bandwidth: 100 KB/s, per: client}}]");
    var small = sim.subscribe("a", "d").flood(10);
    var large = sim.subscribe("b", "d").flood(5000);
    sim.runMillis(10_000);

    assertNear(small.messages, 1000, 1);
    assertNear(large.bytes, 1e6, 1);
  }

  @ParameterizedTest
  @CsvSource({"policy, 1", "client, 2", "user, 2", "destination, 3", "'{property: tenant}', 4"})
  void perSaysWhoSharesAnAllowance(String per, int allowances) {
    var sim = new Simulation("policies: [{limit: {rate: 1/min, per: " + per + "}}]");
    var all =
        IntStream.range(0, 12)
            .mapToObj(i -> sim.subscribe("c" + i % 2, "d" + i % 3).send(1, Map.of("tenant", i % 4)))
            .toList();
    sim.runMillis(1000);

    assertThat(all.stream().mapToInt(each -> each.messages).sum()).isEqualTo(allowances);
  }

  @ParameterizedTest
  @CsvSource({
    "'rate: 1/s, burst: 10', 10",
    "'rate: 1/s, burst: 4 s', 5",
    "'bandwidth: 1 KB/s, burst: 7 KB', 8"
  })
  void aBurstPassesAtOnce(String limit, int messages) {
    var sim = new Simulation("policies: [{limit: {" + limit + "}}]");

    assertThat(sim.subscribe("a", "d").flood(1000).messages).isEqualTo(messages);
  }

  @Test
  void aLimitHoldsOnAFullLink() {
    var sim =
        new Simulation(
            "capacity: {dispatch: 1 MB/s}\n"
                + "policies: [{when: {destination: backup}, limit: {bandwidth: 100 KB/s}}]");
    var backup = sim.subscribe("a", "backup").flood(4000);
    var rest = sim.subscribe("b", "other").flood(16_000);
    sim.runMillis(10_000);

    assertNear(backup.bytes, 1e6, 1);
    assertNear(rest.bytes, 9e6, 1);
  }

  @Test
  void aReloadThatReplacesALimitFreesItsMemory() {
    Simulation simulation = new Simulation("policies: [{limit: {rate: 5/s, per: client}}]");
    ConsumerGate gate =
        new RegisteredConsumer(simulation.enforcer, Client.UNKNOWN, Operation.SUBSCRIBE)
            .newGate(afterwards -> {}, () -> false, () -> 0);
    gate.admit(Address.of(Address.Kind.QUEUE, "jobs"), new Plain());
    assertThat(simulation.enforcer.memory.used()).isPositive();

    simulation.load("policies: [{limit: {rate: 6/s, per: client}}]");

    assertThat(simulation.enforcer.memory.used()).isZero();
  }

  @Test
  void keysShareOneLimiterOnceTheirMemoryIsUsedUp() {
    MemoryBudget budget = new MemoryBudget(400_000);
    var limiters =
        new KeyedRateLimiters(
            new Rate(Rate.Unit.MESSAGES, 1, 0), null, budget.lease(MemoryUse.LIMIT_KEYS));

    for (int key = 0; key < 1000; key++) {
      limiters.of("key " + key, 0);
    }

    assertThat(limiters.size()).isBetween(100, 160);
    assertThat(budget.used()).isLessThanOrEqualTo(100_000);
    assertThat(limiters.of("one more", 0)).isSameAs(limiters.of("another", 0));
  }

  @Test
  void sharersAreForgottenOnceIdleAndBoundedWhileNot() {
    var limiters =
        new KeyedRateLimiters(
            new Rate(Rate.Unit.MESSAGES, 1, 0),
            null,
            new MemoryBudget(1L << 40).lease(MemoryUse.LIMIT_KEYS));
    IntStream.range(0, 50_000).forEach(i -> limiters.of("idle" + i, 0));
    assertThat(limiters.size()).isLessThan(2000);

    for (int i = 0; i < KeyedRateLimiters.MAX_SHARERS + 5000; i++) {
      new LimiterChain(PolicySnapshot.OFF, "", 4, List.of(limiters.of("busy" + i, 0)), null)
          .charge(1, 0);
    }
    assertThat(limiters.size()).isEqualTo(KeyedRateLimiters.MAX_SHARERS);
  }
}
