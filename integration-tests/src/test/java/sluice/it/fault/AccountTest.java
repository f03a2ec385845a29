package sluice.it.fault;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class AccountTest {
  private final Account account = new Account("q");

  @Test
  void aMessageIsDueUntilItIsAcknowledgedWhicheverIsReportedFirst() {
    account.acknowledged(0);
    account.sent(0);
    account.sent(1);
    account.delivered(1, false, 0);
    assertThat(account.due()).isOne();
    assertThat(account.stillDue(account.sentSoFar()).stream()).containsExactly(1);
  }

  @Test
  void aRepeatNeedsTheMarkWithinAnEra() {
    account.delivered(1, true, 0);
    account.delivered(1, false, 0);
    account.delivered(1, false, 1);
    assertThat(account.findings()).isEmpty();
    assertThat(account.unmarkedInNewEra()).isOne();

    account.delivered(1, false, 1);
    assertThat(account.findings())
        .singleElement()
        .asString()
        .contains("message 1 was repeated without the mark", "got it again in era 0");
  }

  @Test
  void whatAReplayBringsBackNeedsTheMark() {
    for (int number : List.of(1, 2)) {
      account.delivered(number, false, 0);
      account.committed(number, 0);
      account.delivered(number, number == 1, 3);
      account.committed(number, 1);
    }

    assertThat(account.toString()).contains("2 consumed again");
    assertThat(account.findings())
        .singleElement()
        .asString()
        .contains("message 2 was consumed twice, without the mark");
  }

  @Test
  void nothingIsConsumedTwiceOrAfterItsRollback() {
    account.committed(1, 0);
    account.committed(1, 0);
    account.withdrawn(2);
    account.delivered(2, false, 0);
    assertThat(account.findings())
        .map(finding -> finding.split(": ", -1)[1])
        .containsExactly(
            "message 1 was consumed twice", "message 2 came although it was rolled back");
  }
}
