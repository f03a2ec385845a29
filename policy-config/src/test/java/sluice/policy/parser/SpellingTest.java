package sluice.policy.parser;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static sluice.policy.Fixtures.read;

import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.policy.model.PolicySnapshot;

/** A file as people save or type it reads as the clean one, or is refused with line and cause. */
class SpellingTest {
  private static final String CLEAN =
      """
      capacity:
        dispatch: 930 KB/s
      policies:
        - name: Zürich
          when: {client-id: [a]}
          importance: high
          limit: {rate: 10/s}
      """;

  private static void assertReadsAsClean(PolicySnapshot snapshot) {
    assertThat(snapshot.capacity.dispatch.perSecond).isEqualTo(930_000);
    assertThat(snapshot.policies)
        .singleElement()
        .satisfies(
            policy -> {
              assertThat(policy.name).isEqualTo("Zürich");
              assertThat(policy.when).hasToString("{client-id: a}");
              assertThat(policy.importance.levelFor(0)).isEqualTo(7);
              assertThat(policy.limit).hasToString("10/s per policy");
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"\u00A0", "\u2007", "\u2009", "\u202F"})
  void aNoBreakSpaceAfterTheIndentationIsASpace(String space) {
    for (String text :
        List.of(
            CLEAN.replace(": ", ":" + space),
            CLEAN.replace(":", space + ":"),
            CLEAN.replace("- ", "-" + space),
            CLEAN.replace("\n", space + "\n"),
            CLEAN.replace("\n", space + "# a comment\n"))) {
      assertReadsAsClean(read(text.getBytes(Charset.forName("UTF-8"))));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
  void anyUnicodeEncodingAndLineEnd(String encoding) {
    for (String mark : List.of("", "\uFEFF")) {
      for (String lineEnd : List.of("\n", "\r\n", "\r")) {
        assertReadsAsClean(
            read((mark + CLEAN.replace("\n", lineEnd)).getBytes(Charset.forName(encoding))));
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          high      | HIGH
          high      | "7"
          high      | 7.0
          930 KB/s  | 930KB/s
          930 KB/s  | 930 kB/S
          930 KB/s  | 930\u00A0KB / sec
          930 KB/s  | 0.93 MBps
          930 KB/s  | 7440 kbit/s
          930 KB/s  | 7.44 Mbps
          930 KB/s  | 908.203125 KiB/s
          930 KB/s  | "930_000 B/s"   # a comment
          10/s      | 600/min
          10/s      | 10 msg/s
          client-id | client_id
          client-id | ClientId
          [a]       | a
          policies  | Policies
          limit: {rate: 10/s} | <<: {limit: {rate: 10/s}, importance: low}
          """)
  void otherSpellings(String clean, String typed) {
    assertReadsAsClean(read(CLEAN.replace(clean, typed)));
  }

  @Test
  void documentMarkersAnchorsAndASinglePolicy() {
    assertReadsAsClean(read("---\nversion: '1'\n" + CLEAN + "---\n"));
    assertThat(
            read("policies:\n- {when: &w {topic: a}, importance: 1}\n- {when: *w, limit: {rate: 1/s}}")
                .policies)
        .extracting(policy -> policy.when.toString())
        .containsExactly("{topic: a}", "{topic: a}");
    assertThat(read("policies: {importance: 1}").policies).hasSize(1);
    assertThat(read("mode: false").enforced).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          930 KB/s         | 930                     | 2 | 930 KB/s for bytes
          930 KB/s         | 1,5 MB/s                | 2 | 1.5 or 1500
          930 KB/s         | 8 mb/s                  | 2 | 8 MB/s or 8 Mbit/s
          930 KB/s         | 8 MBPS                  | 2 | clear unit
          930 KB/s         | 930 KB                  | 2 | clear unit
          930 KB/s         | -1 KB/s                 | 2 | positive
          930 KB/s         | 0 KB/s                  | 2 | at least
          930 KB/s         | ``                      | 2 | has no value
          dispatch: 930    | dispatch:930            | 1 | space after the colon
          `  dispatch`     | `\tdispatch`            | 2 | tab
          `  dispatch`     | `\u00A0\u00A0dispatch`  | 2 | no-break
          dispatch         | handlers                | 2 | whole number from 1
          dispatch: 930 KB/s | send: auto            | 2 | give 'send' a rate
          dispatch: 930 KB/s | send: 500             | 2 | KB/s for bytes
          policies         | polices                 | 3 | did you mean 'policies'
          high             | hihg                    | 6 | did you mean 'high'
          high             | 10                      | 6 | 0 to 9
          importance: high | async: 0                | 6 | from 1
          importance: high | async: maybe            | 6 | true
          importance: high | lease: 1 ms             | 6 | from 10 ms
          importance: high | set-jms-priority: 7     | 6 | true
          rate: 10/s       | concurrent: 0           | 7 | from 1
          rate: 10/s       | concurrent: 2, burst: 1 s | 7 | a burst needs
          rate: 10/s       | concurrent: 2, max-wait: 1 s | 7 | policy of its own
          rate: 10/s       | rate: 1/s, max-wait: 2  | 7 | ms
          rate: 10/s       | rate: 1/s, max-wait: 25 h | 7 | at most 24 h
          importance: high | Name: twice             | 6 | repeated (first on line 4)
          importance: high | max_delay: 5            | 6 | as in
          importance: high | target: 1 s             | 6 | name the percentile
          importance: high | guarantee: 1 MB/s       | 4 | more than capacity.dispatch
          rate: 10/s       | bandwidth: 1,5 MB/s     | 7 | 1.5 or 1500
          rate: 10/s       | rate: 10                | 7 | 220/s
          rate: 10/s       | per: user               | 7 | needs 'bandwidth', 'rate', 'in-flight' or
          rate: 10/s       | rate: 1/s, burst: 1 KB  | 7 | needs a 'bandwidth'
          {rate: 10/s}     | 10/s                    | 7 | say what is limited
          importance: high | window: 0               | 6 | from 1
          client-id: [a]   | destination: *.alerts   | 5 | in quotes
          client-id: [a]   | destination: >          | 5 | in quotes
          client-id: [a]   | destination: a.>.b      | 5 | last segment
          client-id: [a]   | destination: a, b       | 5 | in [ ]
          client-id: [a]   | destination: "a, b"     | 5 | [a, b]
          client-id: [a]   | destination: “a”        | 5 | curly
          client-id: [a]   | destination: queue://a  | 5 | bare name
          client-id: [a]   | destination: /(/        | 5 | RE2
          client-id: [a]   | user: !bob x            | 5 | use 'not'
          client-id: [a]   | user: []                | 5 | empty list
          client-id: [a]   | user: ""                | 5 | has no value
          client-id: [a]   | user: "a                | 5 | never closed
          client-id: [a]   | link: sat               | 5 | unknown link
          client-id: [a]   | type: t                 | 5 | unknown type
          client-id: [a]   | condition: night        | 5 | unknown condition
          client-id: [a]   | selector: a == 1        | 5 | at character 3
          client-id: [a]   | ``                      | 5 | is empty
          [a]}             | [a]                     | 5 | close each
          """)
  void whatIsAmbiguousOrWrongIsRefused(String clean, String typed, int line, String cause) {
    assertThatThrownBy(() -> read(CLEAN.replace(clean, typed)))
        .isInstanceOf(PolicyException.class)
        .hasMessageStartingWith("qos.yaml:" + line + ": ")
        .hasMessageContaining(cause);
  }

  @Test
  void aLegacyEncodingIsHarmlessInACommentOnly() {
    assertThat(read("mode: off # Zürich".getBytes(ISO_8859_1)).enforced).isFalse();
    assertThatThrownBy(() -> read(CLEAN.getBytes(ISO_8859_1)))
        .hasMessageContaining("qos.yaml:4")
        .hasMessageContaining("UTF-8");
  }

  static Stream<Arguments> badFiles() {
    String bomb =
        IntStream.range(0, 12)
            .mapToObj(
                i ->
                    "  t%d: &t%d {not: [%s]}\n"
                        .formatted(i + 1, i + 1, ("*t" + i + ", ").repeat(9)))
            .collect(Collectors.joining());
    return Stream.of(
        arguments("# nothing\n", "qos.yaml:1: the file is empty"),
        arguments("\nmode: \"\\UFFFFFFFF\"", "qos.yaml:2: "),
        arguments("version: 2", "format version 1"),
        arguments("mode: off\n---\nmode: enforce", "qos.yaml:3: a second YAML document"),
        arguments("mode: off\n\u0001", "qos.yaml:2: remove the control character"),
        arguments("\"a\\nb\": 1", "'a\\u000ab'"),
        arguments("links: {a: {when: {remote: example.org}}}", "not a host name"),
        arguments(
            "links: {a: {dispatch: 1 KB/s}}\npolicies: [{when: {link: a}, guarantee: 2 KB/s}]",
            "link 'a'"),
        arguments("scheduling: {weights: {low: 1, 1: 2}}", "two weights"),
        arguments("\ninclude: absent.yaml", "qos.yaml:2: cannot include absent.yaml: no such file"),
        arguments("include: qos.yaml", "'policies' only"),
        arguments("types: {a: &a {not: *a}}", "aliases expand"),
        arguments("types:\n  t0: &t0 {user: a}\n" + bomb, "with aliases"),
        arguments("types: {a: {user: '/((a{999}){999}){999}/'}}", "counted repeats"),
        arguments("policies: " + "[".repeat(5000), "nests more than 32 levels"),
        arguments("policies:\n" + "- {importance: 1}\n".repeat(10_001), "more than 10000"),
        arguments(
            "capacity: {dispatch: 1 a" + " ".repeat(4000) + "b}", "more than 4000 characters"),
        arguments("? " + "k".repeat(4001) + "\n: 1", "a key has at most 4000"),
        arguments("types: {a: {user: '/(?i)[a-\\x{ffff}]/'}}", "U+1C80"),
        arguments(
            "types: {t: {user: ["
                + "name,".repeat(4000)
                + "]}}\npolicies: [{when: {type: ["
                + "t,".repeat(100)
                + "]}}]",
            "types expanded, 'when' is larger than 2 MiB"),
        arguments(
            IntStream.rangeClosed(0, 10_000)
                .mapToObj(i -> "  l" + i + ": {}\n")
                .collect(Collectors.joining("", "links:\n", "")),
            "more than 10000 links"),
        arguments("#".repeat(3_000_000), "larger than 2 MiB"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("badFiles")
  void badFilesAreRefused(String yaml, String message) {
    assertThatThrownBy(() -> read(yaml))
        .isInstanceOf(PolicyException.class)
        .hasMessageContaining(message);
  }

  @Test
  void anErrorInAnIncludedFileNamesThatFile() {
    assertThatThrownBy(
            () ->
                read(
                    Map.of(
                        "qos.yaml",
                        "include: team.yaml",
                        "team.yaml",
                        "policies:\n- guarantee: 1 KB/s")))
        .hasMessageStartingWith("team.yaml:2: an included file cannot set 'guarantee'");
  }

  @Test
  void damageAnywhereGivesASnapshotOrAnErrorWithALine() {
    var random = new Random(1);
    String junk = "{}[]:,-*&!|>'\"#? \n\t<%@0/\\UxF";
    for (int i = 0; i < 5000; i++) {
      var text = new StringBuilder(CLEAN);
      for (int edit = 0; edit < 3; edit++) {
        int at = random.nextInt(text.length());
        text.replace(
            at, at + random.nextInt(3), String.valueOf(junk.charAt(random.nextInt(junk.length()))));
      }
      try {
        assertThat(read(text.toString())).isNotNull();
      } catch (PolicyException refusal) {
        assertThat(refusal.location.line).isPositive();
      }
    }
  }
}
