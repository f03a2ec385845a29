package sluice.policy.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.policy.Fixtures.read;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.FleetSettings;

class FleetKeysTest {
  @Test
  void theDefaultsOnlyRecommendAndMeetAtTheFirstBroker() {
    FleetSettings fleet =
        read("fleet: {brokers: {a: 'TCP://one:61616', b: {url: ['ssl://two:1', 'http://two:2'], standby: yes}}}")
            .fleet;

    assertThat(fleet.topic()).isEqualTo("Sluice.Fleet.main");
    assertThat(fleet.control.urls).containsExactly("tcp://one:61616");
    assertThat(fleet.permissions.actions).isEmpty();
    assertThat(fleet.thresholds.lowBattery).isEqualTo(0.2);
    assertThat(fleet.brokers.get("b").standby).isTrue();
    assertThat(fleet.has("c")).isFalse();
  }

  @Test
  void safeSharesFollowTheWeightsAndAddUpToTheRate() {
    FleetBudget budget =
        read("links: {up: {dispatch: 900 KB/s}}\nfleet: {control: 'tcp://h:1', budgets: {link: up, members: {x: 5, y: medium}}}")
            .fleet
            .budget("up");

    assertThat(budget.coordinator).isEqualTo("x");
    assertThat(
            Stream.of("x", "y", "other")
                .map(name -> Math.rint(budget.amountOf((double) budget.safeShare(name)))))
        .containsExactly(600_000.0, 300_000.0, 0.0);
  }

  @Test
  void aLimitOfTheFleetHasABudgetForEachFigureWithAnIdThatOnlyItsMeaningChanges() {
    String brokers = "fleet: {brokers: {a: 'tcp://h:1', b: 'tcp://h:2'}}\n";
    String limit = "policies: [{when: {queue: q}, limit: {rate: %s, in-flight: 5, scope: fleet}}]";
    List<FleetBudget> budgets = read(brokers + limit.formatted("20/s")).fleet.budgets;

    assertThat(budgets.stream().map(budget -> budget.amountOf((double) budget.safeShare("b"))))
        .containsExactly(10.0, 2.0);
    assertThat(read("\n\n" + brokers + limit.formatted("1200/min")).fleet.budgets.get(0).id)
        .isEqualTo(budgets.get(0).id);
    assertThat(read("# moved\n" + brokers + limit.formatted("20/s")).fleet.budgets.get(0).id)
        .isEqualTo(budgets.get(0).id);
    assertThat(read(brokers + limit.formatted("21/s")).fleet.budgets.get(0).id)
        .isNotEqualTo(budgets.get(0).id);
  }

  @Test
  void whatAFleetCannotShareOrAClientCouldClaimIsRefused() {
    Map.of(
            "policies: [{limit: {rate: 1/s, scope: fleet}}]", "list them under 'fleet.brokers'",
            "policies: [{limit: {concurrent: 1, scope: fleet}}]", "use 'in-flight'",
            "policies: [{limit: {rate: 1/s, scope: cluster}}]", "fleet",
            "peers: {client-id: bridge}", "any client could claim that",
            "peers: all", "as in 'peers: {user: bridge}'")
        .forEach(
            (file, cause) ->
                assertThatThrownBy(() -> read(file))
                    .hasMessageContaining("qos.yaml:1")
                    .hasMessageContaining(cause));
  }

  @Test
  void aFileThatIsOffHasNoFleet() {
    assertThat(read("mode: off\nfleet: {brokers: {a: 'tcp://a:1'}}").fleet).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      period: 1 s                                                    | needs 'brokers' or 'budgets'
      brokers: {a: 'failover:(tcp://a:1)'}                           | write one connector with its port
      brokers: {a: 'tcp://a'}                                        | write one connector with its port
      brokers: {a: 'udp://a:1'}                                      | the schemes are
      brokers: {'a''b': 'tcp://a:1'}                                 | cannot name an agent
      brokers: {a: 'tcp://a:1'}, name: 'a.>'                         | it names a topic
      brokers: {a: 'tcp://a:1'}, act: move                           | which clients reconnect
      brokers: {a: 'tcp://a:1'}, act: [off, reroute]                 | 'off' cannot stand beside
      brokers: {a: 'tcp://a:1'}, movable: crews                      | write 'movable: all'
      brokers: {a: 'tcp://a:1'}, limits: {jitter: 5 ms}              | needs 'round-trip'
      brokers: {a: 'tcp://a:1'}, battery: {attribute: Level}         | needs 'bean'
      brokers: {a: 'tcp://a:1'}, control: {password-file: p}         | needs a 'user'
      budgets: {capacity: send, members: x}                          | say where the agents meet
      control: 'tcp://a:1', act: all, budgets: {capacity: send, members: x} | is for brokers
      control: 'tcp://a:1', budgets: {capacity: dispatch, members: x}  | divides a stated rate
      control: 'tcp://a:1', budgets: {capacity: ingress, members: x}   | divides a stated rate
      control: 'tcp://a:1', budgets: {members: x}                      | needs 'capacity' or 'link'
      control: 'tcp://a:1', budgets: {capacity: send, members: [x, x]} | listed twice
      """)
  void aMistakeNamesItsLineAndCause(String keys, String cause) {
    assertThatThrownBy(
            () -> read("capacity: {send: 1 MB/s, dispatch: auto}\nfleet: {" + keys + "}"))
        .hasMessageStartingWith("qos.yaml:2: ")
        .hasMessageContaining(cause);
  }
}
