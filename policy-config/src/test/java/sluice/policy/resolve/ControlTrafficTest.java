package sluice.policy.resolve;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.policy.Fixtures.read;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

class ControlTrafficTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {url: "tcp://hub", user: sluice} | sluice | sluice-fleet-1 | TOPIC | Sluice.Fleet.main  | true
          {url: "tcp://hub", user: sluice} | eve    | sluice-fleet-1 | TOPIC | Sluice.Fleet.main  | false
          {url: "tcp://hub", user: sluice} |        | sluice-fleet-1 | TOPIC | Sluice.Fleet.main  | false
          {url: "tcp://hub", user: sluice} | sluice | billing        | TOPIC | Sluice.Fleet.main  | false
          {url: "tcp://hub", user: sluice} | sluice | sluice-fleet-1 | TOPIC | Sluice.Fleet.other | false
          {url: "tcp://hub", user: sluice} | sluice | sluice-fleet-1 | QUEUE | Sluice.Fleet.main  | false
          {url: "tcp://hub"}               |        | sluice-fleet-1 | TOPIC | Sluice.Fleet.main  | true
          {url: "tcp://hub"}               | eve    | sluice-fleet-1 | TOPIC | Sluice.Fleet.main  | false
          {url: "tcp://hub"}               |        |                | TOPIC | Sluice.Fleet.main  | false
                                           |        | sluice-fleet-1 | TOPIC | Sluice.Fleet.main  | false
          """)
  void onlyAnAgentOnItsOwnFleetsTopicIsExempt(
      String control, String user, String id, Address.Kind kind, String name, boolean exempt) {
    String file =
        control == null
            ? "policies: []"
            : "fleet: {brokers: {hub: \"tcp://hub:61616\"}, control: " + control + "}";
    Client client = new Client.Builder("connection").user(user).clientId(id).build();

    assertThat(ControlTraffic.isExempt(read(file), client, Address.of(kind, name)))
        .isEqualTo(exempt);
  }
}
