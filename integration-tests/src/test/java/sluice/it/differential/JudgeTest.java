package sluice.it.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import sluice.it.differential.Letter.Body;
import sluice.it.differential.Program.Ack;
import sluice.it.differential.Program.Batch;
import sluice.it.differential.Program.Browse;
import sluice.it.differential.Program.Ending;
import sluice.it.differential.Program.Exit;
import sluice.it.differential.Program.Kind;
import sluice.it.differential.Program.Line;
import sluice.it.differential.Program.Reader;
import sluice.it.differential.Program.Sender;
import sluice.it.differential.Program.Stint;
import sluice.it.differential.Program.Style;
import sluice.it.differential.Treatment.Limit;
import sluice.it.differential.Treatment.Rank;
import sluice.it.differential.Treatment.Window;

class JudgeTest {
  private static final long SEED = 7;
  private static final int ROLLED_BACK = 6;
  private static final List<Letter> LETTERS =
      List.of(
          letter(0, 0, "t0", null, 0),
          letter(1, 0, "t1", null, 0),
          letter(2, 2, "t0", null, 0),
          letter(3, 0, "t1", "g", 0),
          letter(4, 2, "t0", "g", 0),
          letter(5, 0, "t0", null, 10),
          letter(ROLLED_BACK, 0, "t0", null, 0));

  @Test
  void acceptsTheOrderOfSendingWithOrWithoutAShortLivedMessage() {
    assertThat(faults(kept(0, 1, 2, 3, 4, 5))).isEmpty();
    assertThat(faults(kept(0, 1, 2, 3, 4))).isEmpty();
  }

  @Test
  void catchesALostMessage() {
    assertThat(faults(kept(0, 2, 3, 4))).containsExactly("line 0: lost: [1]");
    assertThat(faults(kept(0, 1, 2, 3), List.of(delivery(4, false, Ending.GIVE_BACK))))
        .containsExactly("line 0: lost: [4]");
  }

  @Test
  void allowsARepeatOnlyIfItIsMarkedAndWasNotAcknowledged() {
    List<Delivery> givenBack = List.of(delivery(0, false, Ending.GIVE_BACK));
    List<Delivery> marked = List.of(delivery(0, true, Ending.KEEP));

    assertThat(faults(givenBack, marked, kept(1, 2, 3, 4))).isEmpty();
    assertThat(faults(givenBack, kept(0, 1, 2, 3, 4)))
        .containsExactly("line 0: repeated without the mark: 0.0:#0");
    assertThat(faults(kept(0, 1, 2, 3, 4), marked))
        .containsExactly("line 0: repeated after its acknowledgement: 0.0:#0r");
  }

  @Test
  void catchesACorruptedMessage() {
    String otherBody = Contents.of(SEED + 1, LETTERS.get(4)).replace("p8", "p7");
    Delivery corrupted = new Delivery(0, 0, 4, otherBody, false, false, false, Ending.KEEP);

    assertThat(faults(kept(0, 1, 2, 3), List.of(corrupted)))
        .singleElement()
        .asString()
        .startsWith("line 0: corrupted: 0.0:#4");
  }

  @Test
  void catchesAMessageThatWasRolledBackOrCameAtTheWrongTime() {
    String contents = Contents.of(SEED, LETTERS.get(5));
    Delivery mistimed = new Delivery(0, 0, 5, contents, false, true, true, Ending.KEEP);

    assertThat(faults(kept(0, 1, 2, 3, 4, ROLLED_BACK), List.of(mistimed)))
        .containsExactly(
            "line 0: never sent here: 0.0:#6",
            "line 0: came before its time: 0.0:#5",
            "line 0: came although expired: 0.0:#5");
  }

  @Test
  void letsAMoreImportantMessageOvertakeOnlyWithTheAgent() {
    History history = history(kept(2, 0, 1, 3, 4));

    assertThat(Judge.faults(program(false), history, true)).isEmpty();
    assertThat(Judge.faults(program(false), history, false))
        .contains("line 0: reordered: 0.0:#2 before 0.0:#0");
  }

  @Test
  void letsTenantsSwapOnlyInAFairLine() {
    History swapped = history(kept(1, 0, 2, 3, 4));

    assertThat(Judge.faults(program(false), swapped, true))
        .contains("line 0: reordered: 0.0:#1 before 0.0:#0");
    assertThat(Judge.faults(program(true), swapped, true)).isEmpty();
    assertThat(Judge.faults(program(true), history(kept(0, 3, 1, 2, 4)), true))
        .contains("line 0: reordered: 0.0:#3 before 0.0:#1");
  }

  @Test
  void catchesAReorderedGroupWhateverItsImportances() {
    assertThat(faults(kept(0, 1, 2, 4, 3)))
        .contains("line 0: reordered in a group: 0.0:#4 before 0.0:#3");
  }

  @Test
  void catchesARedeliveryThatLostItsPlace() {
    assertThat(
            faults(
                List.of(delivery(0, false, Ending.GIVE_BACK)),
                kept(1, 2, 3, 4),
                List.of(delivery(0, true, Ending.KEEP))))
        .containsExactly("line 0, as kept: reordered: 0.0:#1 before 0.0:#0r");
  }

  @Test
  void catchesABrowsersGapAndRepeatAndPassesOnAStall() {
    History history =
        new History(List.of(kept(0, 1, 2, 3, 4)), List.of(kept(0, 0, 1, 3, 4)), List.of("stalled"));

    assertThat(Judge.faults(program(false), history, true))
        .containsExactly("stalled", "browser: repeated: 0.0:#0", "browser: lost: [2]");
  }

  private static List<String> faults(List<Delivery> deliveries) {
    return Judge.faults(program(false), history(deliveries), true);
  }

  private static List<String> faults(List<Delivery> first, List<Delivery> then) {
    return faults(Stream.concat(first.stream(), then.stream()).toList());
  }

  private static List<String> faults(
      List<Delivery> first, List<Delivery> then, List<Delivery> last) {
    return faults(first, Stream.concat(then.stream(), last.stream()).toList());
  }

  private static History history(List<Delivery> deliveries) {
    return new History(List.of(deliveries), List.of(), List.of());
  }

  private static Program program(boolean fair) {
    Stint stint = new Stint(Ack.TRANSACTED, Style.BLOCKING, List.of(), 1, Exit.SESSION);
    Reader reader = new Reader(Filter.ALL, 4, true, List.of(stint));
    Batch committed = new Batch(true, LETTERS.subList(0, ROLLED_BACK));
    Batch rolledBack = new Batch(false, List.of(LETTERS.get(ROLLED_BACK)));
    return new Program(
        SEED,
        false,
        Wire.OPENWIRE,
        false,
        new Treatment(false, Rank.SELECTOR, fair, Window.USUAL, Limit.NONE),
        List.of(new Sender(true, List.of(committed, rolledBack))),
        List.of(new Line(Kind.QUEUE, Filter.ALL, false, false, List.of(reader))),
        List.of(new Browse(Filter.ALL, 4, true)));
  }

  private static List<Delivery> kept(int... numbers) {
    return IntStream.of(numbers).mapToObj(number -> delivery(number, false, Ending.KEEP)).toList();
  }

  private static Delivery delivery(int number, boolean redelivered, Ending ending) {
    String contents = Contents.of(SEED, LETTERS.get(number));
    return new Delivery(0, 0, number, contents, redelivered, false, false, ending);
  }

  private static Letter letter(
      int number, int grade, String tenant, @Nullable String group, long life) {
    return new Letter(number, 0, 0, grade, tenant, true, group, true, 4, Body.TEXT, 50, life, 0);
  }
}
