package sluice.controller.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.controller.control.ControlMessage;
import sluice.enforcement.Enforcer;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;

/** Idle members of one budget on a fake clock, with a wire that can lose notes. */
class BudgetsTest {
  private static final PolicySnapshot FILE =
      PolicyReader.read(
          Path.of("qos.yaml"),
          path ->
              FileContent.of(
                  """
      capacity: {send: 1 MB/s}
      fleet: {control: "tcp://hub:1", budgets: {capacity: send, keeper: k, members: {x: 5, y: 4, z: 4}}}
      """
                      .getBytes(UTF_8)));

  private long nowNanos;
  private final Map<String, FleetMember> members = new LinkedHashMap<>();
  private final Map<String, Enforcer> enforcers = new HashMap<>();
  private final List<ControlMessage> carried = new ArrayList<>();
  private Predicate<ControlMessage> lost = message -> false;

  @BeforeEach
  void join() {
    for (String name : List.of("k", "x", "y", "z")) {
      Enforcer enforcer =
          new Enforcer(
              name,
              () -> nowNanos,
              () -> {},
              Runnable::run,
              (where, fault) -> {
                throw new AssertionError(fault);
              });
      enforcer.apply(FILE);
      enforcers.put(name, enforcer);
      members.put(
          name,
          new FleetMember(name, enforcer, now -> 0, this::carry, Runnable::run, adjustment -> {}));
    }
  }

  @Test
  void eachStartsAtItsSafeShareAndWhatNobodyWantsIsSpreadByWeight() {
    assertThat(slices()).containsExactly(500_000.0, 250_000.0, 250_000.0);

    pass(6);

    assertThat(members.get("x").leases().get("(send)").isHeld()).isTrue();
    assertThat(slices()).containsExactly(500_000.0, 250_000.0, 250_000.0);
  }

  @Test
  void aHungryMemberGetsWhatOthersLeaveButNotTheShareOfOneThatIsCutOff() {
    passHungry(6);
    assertThat(slices()).containsExactly(975_000.0, 12_500.0, 12_500.0);

    lost = message -> message.from.equals("z") || message.to.equals("z");
    for (int second = 0; second < 8; second++) {
      passHungry(1);
      assertThat(slices().stream().mapToDouble(rate -> rate).sum()).isLessThanOrEqualTo(1e6);
    }
    assertThat(slices()).containsExactly(737_500.0, 12_500.0, 250_000.0);
  }

  @Test
  void oneThatIsHeardButHearsNothingKeepsItsSafeShareToo() {
    passHungry(6);
    lost = message -> message.to.equals("z");
    passHungry(8);

    assertThat(slices()).containsExactly(737_500.0, 12_500.0, 250_000.0);
  }

  @Test
  void whatAMemberHasNotGivenBackIsSoonTakenFromTheOthers() {
    passHungry(6);
    lost =
        message -> {
          if (message.from.equals("y")) {
            message.subject().put("wants", 1e9);
          }
          return message.to.equals("x");
        };
    passHungry(2);

    for (int second = 0; second < 6; second++) {
      assertThat(slices().stream().mapToDouble(rate -> rate).sum()).isLessThanOrEqualTo(1.02e6);
      passHungry(1);
    }
  }

  @Test
  void replayedForeignAndExcessiveGrantsChangeNothing() {
    passHungry(6);
    ControlMessage grant =
        carried.stream()
            .filter(message -> message.to.equals("x"))
            .reduce((first, last) -> last)
            .orElseThrow();
    lost = message -> true;
    pass(6);
    FleetMember x = members.get("x");

    x.receive(grant.toString());
    x.receive(
        new ControlMessage("main", "y", "x", grant.run, 12_000, 900, grant.records).toString());
    x.receive(
        new ControlMessage("main", "k", "x", grant.run, 12_000, 901, grant.records).toString());
    x.receive(
        new ControlMessage(
                "main", "k", "x", grant.run, 12_000, 902, List.of(grant.subject().put("rate", 2e6)))
            .toString());
    pass(1);

    assertThat(slices()).containsExactly(500_000.0, 250_000.0, 250_000.0);
    assertThat(Stream.of(FleetMember.Flaw.values()).map(x::count)).containsExactly(1L, 1L, 1L);
  }

  /** With x's demand rewritten on the wire. */
  private void passHungry(int seconds) {
    Predicate<ControlMessage> usual = lost;
    lost =
        message -> {
          if (message.from.equals("x")) {
            message.subject().put("wants", 1e9);
          }
          return usual.test(message);
        };
    pass(seconds);
    lost = usual;
  }

  private void pass(int seconds) {
    for (int step = 0; step < 10 * seconds; step++) {
      members.forEach(
          (name, member) -> {
            member.step(FILE, FILE.fleet, null);
            enforcers.get(name).step();
          });
      nowNanos += MILLISECONDS.toNanos(100);
    }
  }

  private void carry(ControlMessage message) {
    if (!lost.test(message)) {
      carried.add(message);
      members.get(message.to).receive(message.toString());
    }
  }

  private List<Double> slices() {
    return Stream.of("x", "y", "z")
        .map(
            name -> Math.rint(enforcers.get(name).budgetShares().get("(send)").limiter.perSecond()))
        .toList();
  }
}
