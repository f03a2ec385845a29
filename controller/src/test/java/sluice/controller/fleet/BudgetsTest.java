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
import sluice.controller.control.Note;
import sluice.enforcement.Enforcer;
import sluice.policy.model.Snapshot;
import sluice.policy.read.FileContent;
import sluice.policy.read.PolicyReader;

/** Idle members of one budget on a fake clock, with a wire that can lose notes. */
class BudgetsTest {
  private static final Snapshot FILE =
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
  private final Map<String, Member> members = new LinkedHashMap<>();
  private final Map<String, Enforcer> enforcers = new HashMap<>();
  private final List<Note> carried = new ArrayList<>();
  private Predicate<Note> lost = note -> false;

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
          name, new Member(name, enforcer, now -> 0, this::carry, Runnable::run, adjustment -> {}));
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

    lost = note -> note.from.equals("z") || note.to.equals("z");
    for (int second = 0; second < 8; second++) {
      passHungry(1);
      assertThat(slices().stream().mapToDouble(rate -> rate).sum()).isLessThanOrEqualTo(1e6);
    }
    assertThat(slices()).containsExactly(737_500.0, 12_500.0, 250_000.0);
  }

  @Test
  void oneThatIsHeardButHearsNothingKeepsItsSafeShareToo() {
    passHungry(6);
    lost = note -> note.to.equals("z");
    passHungry(8);

    assertThat(slices()).containsExactly(737_500.0, 12_500.0, 250_000.0);
  }

  @Test
  void whatAMemberHasNotGivenBackIsSoonTakenFromTheOthers() {
    passHungry(6);
    lost =
        note -> {
          if (note.from.equals("y")) {
            note.subject().put("wants", 1e9);
          }
          return note.to.equals("x");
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
    Note grant =
        carried.stream()
            .filter(note -> note.to.equals("x"))
            .reduce((first, last) -> last)
            .orElseThrow();
    lost = note -> true;
    pass(6);
    Member x = members.get("x");

    x.receive(grant.toString());
    x.receive(new Note("main", "y", "x", grant.run, 12_000, 900, grant.facts).toString());
    x.receive(new Note("main", "k", "x", grant.run, 12_000, 901, grant.facts).toString());
    x.receive(
        new Note(
                "main", "k", "x", grant.run, 12_000, 902, List.of(grant.subject().put("rate", 2e6)))
            .toString());
    pass(1);

    assertThat(slices()).containsExactly(500_000.0, 250_000.0, 250_000.0);
    assertThat(Stream.of(Member.Flaw.values()).map(x::count)).containsExactly(1L, 1L, 1L);
  }

  /** With x's demand rewritten on the wire. */
  private void passHungry(int seconds) {
    Predicate<Note> usual = lost;
    lost =
        note -> {
          if (note.from.equals("x")) {
            note.subject().put("wants", 1e9);
          }
          return usual.test(note);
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

  private void carry(Note note) {
    if (!lost.test(note)) {
      carried.add(note);
      members.get(note.to).receive(note.toString());
    }
  }

  private List<Double> slices() {
    return Stream.of("x", "y", "z")
        .map(name -> Math.rint(enforcers.get(name).slices().get("(send)").stage.perSecond()))
        .toList();
  }
}
