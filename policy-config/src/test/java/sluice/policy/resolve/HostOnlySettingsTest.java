package sluice.policy.resolve;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.policy.Fixtures;
import sluice.policy.model.PolicySnapshot;

class HostOnlySettingsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          application | 'concurrent'           | policies: {limit: {concurrent: 2}}
          application | 'max-wait'             | policies: {limit: {rate: 1/s, max-wait: 1 s}}
          application | 'async'                | policies: {async: true, mode: observe}
          application | 'lease'                | policies: {lease: 1 s}
          application | 'set-jms-priority'     | policies: {set-jms-priority: true}
          application | 'max-delay' on publish | policies: {when: {operation: publish, queue: a}, max-delay: 1 s}
          application | capacity.send          | capacity: {send: 1 MB/s}
          application | capacity.handlers      | capacity: {handlers: auto}
          broker      | 'fair'                 | policies: {fair: {by: a}}
          broker      | 'pause'                | policies: {pause: true}
          broker      | 'in-flight'            | policies: {limit: {in-flight: 1}}
          broker      | 'window'               | policies: {window: 1}
          broker      | 'max-backlog'          | policies: {when: {queue: a}, max-backlog: 1}
          broker      | matching on 'bridge'   | policies: {when: {bridge: a}, importance: 1}
          broker      | capacity.dispatch      | capacity: {dispatch: 1 MB/s}
          broker      | 'subscribers'          | subscribers: {max: 1}
          both        |                        | policies: {when: {queue: a}, importance: 1, limit: {rate: 1/s}, max-delay: 1 s}
          both        |                        | policies: {pause: false, async: false, window: off}
          """)
  void aSettingIsNamedOnlyForTheHostThatHasIt(String host, String setting, String yaml) {
    PolicySnapshot file = Fixtures.read(yaml);

    assertThat(HostOnlySettings.ofApplications(file).keySet())
        .isEqualTo(host.equals("application") ? Set.of(setting) : Set.of());
    assertThat(HostOnlySettings.ofBrokers(file).keySet())
        .isEqualTo(host.equals("broker") ? Set.of(setting) : Set.of());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          policies: {fair: {by: $.tenant}}                            | looks like a path
          policies: {limit: {rate: 1/s, per: {property: /order/id}}}  | looks like a path
          {fields: {tenant: {json: t}}, policies: {fair: {by: Tenant}}} | not by the field 'tenant'
          policies: {when: {bridge: a}, limit: {concurrent: 1}}       | matches only in a broker, where 'concurrent'
          """)
  void checkWarnsOfWhatNoHostCouldUse(String yaml, String warning) {
    assertThat(PolicyLinter.of(Fixtures.read(yaml)))
        .singleElement()
        .satisfies(found -> assertThat(found.message).contains(warning));
  }
}
