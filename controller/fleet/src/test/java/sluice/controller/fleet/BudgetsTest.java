package sluice.controller.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.controller.control.ControlMessage;
import sluice.controller.control.ControlRecord;

/** The members of one entry of {@code budgets}, with a wire that can lose messages. */
class BudgetsTest {
  private final SimulatedFleet fleet =
      new SimulatedFleet(
          """
          capacity: {dispatch: 10 KB/s}
          fleet:
            control: tcp://hub:1
            budgets: {capacity: dispatch, keeper: k, members: {x: 5, y: 4, z: 4}}
          """,
          List.of("k", "x", "y", "z"));

  @BeforeEach
  void neverGrantMoreThanTheBudget() {
    fleet.eachStep =
        () ->
            assertThat(shares().stream().mapToDouble(rate -> rate).sum())
                .isLessThanOrEqualTo(10_001);
  }

  @Test
  void eachStartsAtItsSafeShareAndKeepsItWhileNobodyWantsMore() {
    assertThat(shares()).containsExactly(5000.0, 2500.0, 2500.0);
    fleet.pass(6);

    assertThat(fleet.members.get("x").fleet.leases().iterator().next().isHeld()).isTrue();
    assertThat(shares()).containsExactly(5000.0, 2500.0, 2500.0);
  }

  @Test
  void busyMembersShareByWeightWhatAnIdleOneLeaves() {
    makeBusy("x");
    makeBusy("y");

    assertThat(shares()).containsExactly(6583.0, 3292.0, 125.0);
  }

  @Test
  void aBusyMemberGetsWhatOthersLeaveButNotTheShareOfOneThatIsCutOff() {
    makeBusy("x");
    assertThat(shares()).containsExactly(9750.0, 125.0, 125.0);

    fleet.lost = message -> message.from.equals("z") || message.to.equals("z");
    fleet.pass(10);
    assertThat(shares()).containsExactly(7375.0, 125.0, 2500.0);
  }

  @Test
  void oneThatIsHeardButHearsNothingKeepsItsSafeShareToo() {
    makeBusy("x");
    fleet.lost = message -> message.to.equals("z");
    fleet.pass(10);

    assertThat(shares()).containsExactly(7375.0, 125.0, 2500.0);
  }

  @Test
  void aShareIsNotGivenAwayBeforeItsHolderHasGivenItUp() {
    makeBusy("x");
    fleet.lost = message -> message.to.equals("x");
    makeBusy("y");
    fleet.pass(3);

    assertThat(shares()).containsExactly(5000.0, 4875.0, 125.0);
  }

  @Test
  void replayedForeignAndExcessiveGrantsChangeNothing() {
    makeBusy("x");
    ControlMessage grant =
        fleet.carried.stream()
            .filter(message -> message.to.equals("x"))
            .reduce((first, last) -> last)
            .orElseThrow();
    fleet.lost = message -> true;
    fleet.pass(9);
    SimulatedFleet.Member x = fleet.members.get("x");
    long now = fleet.nowNanos / 1_000_000;
    ControlRecord tooMuch = new ControlRecord("key").put("id", "all").put("parts", 2e9);

    x.receive(grant.toString());
    x.receive(new ControlMessage("main", "y", "x", grant.run, now, 900, grant.records).toString());
    x.receive(new ControlMessage("main", "k", "x", grant.run, now, 901, grant.records).toString());
    x.receive(
        new ControlMessage("main", "k", "x", grant.run, now, 902, List.of(grant.subject(), tooMuch))
            .toString());
    fleet.pass(1);

    assertThat(shares()).containsExactly(5000.0, 2500.0, 2500.0);
    assertThat(Stream.of(FleetMember.Flaw.values()).map(x.fleet::count))
        .containsExactly(1L, 1L, 1L);
  }

  private void makeBusy(String name) {
    new SimulatedWorker(fleet, fleet.members.get(name), 0).send("t", 3000);
    fleet.pass(7);
  }

  private List<Double> shares() {
    return Stream.of("x", "y", "z")
        .map(name -> fleet.members.get(name).enforcer.budgetShares().get("(dispatch)"))
        .map(share -> Math.rint((double) share.shareOf("all") / 1e5))
        .toList();
  }
}
