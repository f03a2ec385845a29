package sluice.agent.classic.adapter.dispatch;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.agent.classic.adapter.dispatch.OrderCheckFaults.MOST_IN_A_ROW;

import org.apache.activemq.command.MessageId;
import org.junit.jupiter.api.Test;

class OrderCheckFaultsTest {
  private final OrderCheckFaults faults = new OrderCheckFaults();

  private static MessageId id(int number) {
    return new MessageId("ID:producer-1:1:1:1", number);
  }

  @Test
  void faultsThatStrikeAnotherMessageInEachPassNeverLast() {
    for (int pass = 0; pass < 1000; pass++) {
      assertThat(faults.failed(id(pass % 2))).isFalse();
      faults.checked(id(1 - pass % 2));
    }
  }

  @Test
  void aFaultOnOneMessageLastsAlthoughOthersAreChecked() {
    for (int pass = 1; pass <= MOST_IN_A_ROW; pass++) {
      assertThat(faults.failed(id(0))).isEqualTo(pass == MOST_IN_A_ROW);
      faults.checked(id(1));
    }
  }

  @Test
  void aLastingFaultLetsEveryMessagePassUntilACheckWorks() {
    for (int pass = 0; pass < MOST_IN_A_ROW; pass++) {
      faults.failed(id(0));
    }
    assertThat(faults.failed(id(1))).isTrue();

    faults.checked(id(2));
    assertThat(faults.failed(id(3))).isFalse();
  }
}
