package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.enforcement.Listener.queue;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When a call that cannot go on gives its permit to another. */
class LendingTest {
  private final Simulation simulation = new Simulation("capacity: {handlers: 1}");

  private Listener holding(String queue) {
    return new Listener(simulation, "application", queue).hold();
  }

  /** The listener starts between these times from now. */
  private void assertStartsAfter(long leastMillis, long mostMillis, Listener listener) {
    simulation.runMillis(leastMillis);
    assertThat(listener.isRunning()).as("running early").isFalse();
    simulation.runMillis(mostMillis - leastMillis);
    assertThat(listener.isRunning()).as("running in time").isTrue();
  }

  @Test
  void aReceiveLendsAtOnceAndGetsThePermitBackFirst() {
    Listener asking = holding("a");
    Listener service = holding("b");
    Listener later = holding("c");
    asking.call.receiving();
    assertStartsAfter(0, 1, service);
    asking.call.resume(true);
    assertThat(asking.call.mustWait()).isTrue();
    service.finish();
    simulation.runMillis(1);
    assertThat(asking.isRunning()).isTrue();
    assertThat(later.isRunning()).isFalse();
  }

  @Test
  void aQuickSendKeepsThePermitAndOneThatBlocksLendsIt() {
    Listener sender = holding("a");
    Listener other = holding("b");
    sender.call.sending(queue("out"), null);
    simulation.runMillis(1);
    sender.call.resume(false);
    simulation.runMillis(500);
    sender.call.sending(queue("out"), null);
    assertStartsAfter(1, 5, other);
  }

  @ParameterizedTest
  @CsvSource({"request, 1, 10", "send, 900, 1300", "nothing, 9900, 10300"})
  void aThreadThatIsParkedOutsideJmsLendsItsPermitInTime(String before, long least, long most) {
    Listener parked = holding("a");
    Listener other = holding("b");
    if (!before.equals("nothing")) {
      parked.call.sending(queue("out"), before.equals("request") ? queue("replies") : null);
      parked.call.resume(false);
    }
    parked.parked = true;
    assertStartsAfter(least, most, other);
  }

  @Test
  void aLenderDoesNotWaitLongForABorrowerThatMayNeedItsLock() {
    Listener lender = holding("a");
    Listener borrower = holding("b");
    Listener third = holding("c");
    lender.call.sending(queue("out"), null);
    assertStartsAfter(1, 5, borrower);
    lender.call.resume(false);
    assertStartsAfter(200, 300, lender);
    lender.finish();
    simulation.runMillis(1000);
    assertThat(third.isRunning()).isFalse();
  }

  @Test
  void aCallThatCannotWaitGoesOnAndKeepsOthersOut() {
    Listener outer = new Listener(simulation, "application", "a");
    Listener inner = new Listener(simulation, "application", "a");
    outer.hold();
    Listener other = holding("a");
    inner.hold().call.startNow();
    assertThat(inner.call.mustWait()).isFalse();
    outer.finish();
    simulation.runMillis(1000);
    assertThat(other.isRunning()).isFalse();
  }

  @Test
  void aThreadThatWorksKeepsItsPermitForAnyTime() {
    Listener working = holding("a");
    Listener other = holding("b");
    working.call.sending(queue("out"), queue("replies"));
    working.call.resume(false);
    simulation.runMillis(600_000);
    assertThat(other.isRunning()).isFalse();
  }

  @Test
  void onlyItsOwnRequestMayBorrowTheConcurrentPermitOfACallThatWaits() {
    simulation.load("policies: [{limit: {concurrent: 1}}]");
    Listener asking = holding("a");
    Listener unrelated = holding("a");
    asking.call.sending(queue("service"), queue("replies"));
    asking.call.resume(false);
    Listener service = holding("service");
    asking.call.receiving();
    assertStartsAfter(0, 1, service);
    service.finish();
    simulation.runMillis(60_000);
    assertThat(unrelated.isRunning()).isFalse();
  }

  @Test
  void aLapsedCallLosesItsPermitAndEndingItLaterFreesNoOther() {
    Listener gone = holding("a");
    Listener next = holding("b");
    Listener last = holding("c");
    gone.lapsed = true;
    assertStartsAfter(0, 200, next);
    gone.finish();
    simulation.runMillis(1000);
    assertThat(last.isRunning()).isFalse();
  }

  @Test
  void aCallWhoseConsumerClosesGoesFirstAndAtLastWithoutAPermit() {
    Listener first = holding("a");
    Listener earlier = holding("b");
    Listener closing = holding("c");
    closing.call.hurry();
    first.finish();
    assertStartsAfter(0, 1, closing);
    earlier.call.hurry();
    assertStartsAfter(1900, 2100, earlier);
  }
}
