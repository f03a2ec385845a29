package sluice.agent.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommandsTest {
  @TempDir Path folder;
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  private int run(String policy, String command) throws IOException {
    Path file = Files.writeString(folder.resolve("qos.yaml"), policy);
    String[] arguments =
        Stream.of(command.split(" ", -1))
            .map(word -> word.equals("FILE") ? file.toString() : word)
            .toArray(String[]::new);
    return Main.commandLine()
        .setOut(new PrintWriter(out, true))
        .setErr(new PrintWriter(err, true))
        .execute(arguments);
  }

  @Test
  void checkPassesAFileWithWarnings() throws IOException {
    assertThat(run("policies:\n- importance: high", "check FILE")).isZero();
    assertThat(out.toString())
        .contains("qos.yaml:2: warning: this policy has nothing to act on", "OK (1 policy)");
  }

  @Test
  void checkSaysWhichHostASettingNeeds() throws IOException {
    assertThat(run("policies: [{limit: {concurrent: 2}, window: 1}]", "check FILE")).isZero();
    assertThat(out.toString().lines())
        .satisfiesExactly(
            line ->
                assertThat(line)
                    .contains("note: 'concurrent' in")
                    .endsWith("only in an application"),
            line -> assertThat(line).contains("note: 'window' in").endsWith("only in a broker"),
            line -> assertThat(line).contains(": OK"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--topic site/a/alarm",
        "--destination site.a.alarm",
        "--topic site_a_alarm --delimiter _",
        "--destination /queue/jobs",
        "--queue jobs",
        "--queue orders::audit",
        "--topic orders --queue audit"
      })
  void explainTakesNamesAsClientsWriteThem(String options) throws IOException {
    String policy =
        "policies: [{when: {destination: [site/+/alarm, /queue/jobs, 'orders::audit']}, importance: 7}]";

    assertThat(run(policy, "explain FILE " + options)).isZero();
    assertThat(out.toString()).startsWith("importance: 7").doesNotContain("MQTT");
  }

  @Test
  void explainGivesBothAnswersWhereSlashesCouldMeanEither() throws IOException {
    assertThat(
            run(
                "policies: [{when: {topic: site.*}, importance: 7}]",
                "explain FILE --topic site/a"))
        .isZero();
    assertThat(out.toString())
        .containsSubsequence("importance: 7", "the broker calls 'site.a'", "importance: 4");
  }

  @Test
  void aBadFileIsExitOneWithItsLine() throws IOException {
    assertThat(run("\ncapacity: {dispatch: 930}", "check FILE --json")).isEqualTo(1);
    assertThat(err.toString()).contains("qos.yaml:2: dispatch '930'");
    assertThat(out.toString()).contains("\"valid\": false", "\"line\": 2");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "check",
        "top 0",
        "top 1 --count 0",
        "report",
        "init",
        "attach 0 FILE",
        "attach FILE",
        "detach",
        "pause 1 --queue a",
        "pause 1 --for 1h",
        "pause 1 --queue a --for soon",
        "pause 1 --queue a --selector= --for 1h",
        "override 1 --queue a --for 1h",
        "resume 1 --queue a --topic b",
        "resume 1 --queue=",
        "explain FILE",
        "explain FILE --destination a --operation eat",
        "explain FILE --destination a --link none",
        "explain FILE --destination a --condition none",
        "explain FILE --destination a --remote example.org"
      })
  void wrongUsageIsExitTwo(String command) throws IOException {
    assertThat(run("mode: off", command)).isEqualTo(2);
    assertThat(err.toString()).isNotEmpty();
  }

  private static final String POLICY =
      """
      links: {sat: {when: {remote: 192.0.2.0/24}, dispatch: 256 kbit/s}}
      policies:
        - {name: "say \\"hi\\"\\n", when: {destination: gps.*, user: bob, selector: n > 5}, importance: high}
        - {when: {link: sat}, limit: {rate: 30/min, per: user}}
      """;

  @Test
  void explainNamesThePolicyBehindEachSetting() throws IOException {
    assertThat(
            run(
                POLICY,
                "explain FILE --operation subscribe --destination gps.a --user bob --property n=6"
                    + " --remote 192.0.2.9"))
        .isZero();
    assertThat(out.toString())
        .contains(
            "importance: 7 (high), from 'say \"hi\"' (",
            "limit:      0.5/s per user, from the policy at",
            "link:       sat, 32 KB/s");
  }

  @Test
  void explainShowsWhatOrdersAQueueAndWhatHoldsAProducer() throws IOException {
    String policy =
        "capacity: {ingress: 2 MB/s}\npolicies: [{fair: {by: tenant}, window: 3, modifiers: {archive: -1}}]";

    assertThat(run(policy, "explain FILE --queue a")).isZero();
    assertThat(run(policy, "explain FILE --queue a --json")).isZero();
    assertThat(run(policy, "explain FILE --queue a --operation archive")).isZero();

    assertThat(out.toString())
        .contains(
            "fair:       by 'tenant', from",
            "window:     3, from",
            "\"window\": {\"messages\": 3,",
            "importance: 3",
            "modifiers:  archive -1, match 0",
            "capacity:   2 MB/s");
  }

  @Test
  void explainTakesTheConditionsThatHold() throws IOException {
    String policy =
        "conditions: {busy: {metric: cpu, above: 90%}}\npolicies: [{when: {condition: busy}, importance: low}]";
    assertThat(run(policy, "explain FILE --queue a")).isZero();
    assertThat(run(policy, "explain FILE --queue a --condition busy")).isZero();
    assertThat(out.toString()).containsSubsequence("importance: 4", "importance: 1");
  }

  @Test
  void explainShowsWhatAnApplicationDoes() throws IOException {
    String policy =
        """
        capacity: {send: 500 KB/s, handlers: 4}
        policies:
          - {importance: high, set-jms-priority: true, async: 50, lease: 1 min, limit: {concurrent: 2}}
          - {when: {operation: publish}, limit: {rate: 5/s, max-wait: 2 s}}
        """;
    for (String options :
        List.of("", " --json", " --operation publish", " --operation publish --json")) {
      assertThat(run(policy, "explain FILE --queue a" + options)).isZero();
    }
    assertThat(out.toString())
        .contains(
            "handlers:   4",
            "lease:      60000 ms",
            "\"concurrent\": 2",
            "send:       500 KB/s",
            "priority:   set to the importance",
            "async:      up to 50 messages",
            "\"maxWaitMillis\": 2000");
  }

  @Test
  void explainGivesImportanceAsATopLevelNumber() throws IOException {
    assertThat(run(POLICY, "explain FILE --destination gps.a --user bob --property n=6 --json"))
        .isZero();
    assertThat(run(POLICY, "explain FILE --destination gps.a --user bob --property n='6' --json"))
        .isZero();
    assertThat(out.toString().lines())
        .satisfiesExactly(
            line ->
                assertThat(line)
                    .startsWith(
                        "{\"mode\": \"enforce\", \"importance\": 7, \"importanceFrom\": {\"name\":"
                            + " \"say \\\"hi\\\"\""),
            line -> assertThat(line).contains("\"importance\": 4, \"importanceFrom\": null"));
  }
}
