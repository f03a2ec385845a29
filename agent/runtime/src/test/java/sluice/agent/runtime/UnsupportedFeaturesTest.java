package sluice.agent.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.policy.parser.PolicyReader;
import sluice.spi.BrokerFeature;

class UnsupportedFeaturesTest {
  private static final String DROPS = "policies: [{name: old, when: {queue: a}, max-backlog: 3}]";

  private final PrintStream usual = System.err;
  private final ByteArrayOutputStream logged = new ByteArrayOutputStream();
  private final UnsupportedFeatures features = new UnsupportedFeatures(new AgentLog());

  @TempDir Path folder;

  @BeforeEach
  void captureTheLog() {
    System.setErr(new PrintStream(logged, true, StandardCharsets.UTF_8));
  }

  @AfterEach
  void releaseTheLog() {
    System.setErr(usual);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          OVERTAKING | overtaking | policies: [{when: {selector: urgent}, importance: high}]
          OVERTAKING | overtaking | policies: [{importance: jms-priority}]
          SHARES | fair | policies: [{fair: {by: tenant}}]
          SHARES | share | policies: [{guarantee: 10%}]
          SUB_QUEUES | sub-queues | policies: [{limit: {rate: 1/s, per: {property: tenant}}}]
          SUB_QUEUES | sub-queues | policies: [{limit: {in-flight: 1, per: {property: tenant}}}]
          SUB_QUEUES | sub-queues | policies: [{when: {not: {older-than: 1 s}}, pause: true}]
          RETRIES | retry | policies: [{retry: {delay: 1 s}}]
          RETRIES | breaker | policies: [{breaker: {probe: 1 s}}]
          DROPS | nothing is dropped | policies: [{when: {queue: a}, max-delay: 1 s, mode: observe}]
          SHAPING | the original | {shapers: {s: {compress: true}}, policies: [{when: {queue: a}, shape: s}]}
          SHAPING | NOT DELIVERED | {shapers: {s: {drop: [a]}}, policies: [{when: {queue: a}, shape: s}]}
          SHAPING | the original | {mode: observe, shapers: {s: {drop: [a]}}, policies: [{when: {queue: a}, shape: s}]}
          PRODUCER_LIMITS | capacity.ingress | capacity: {ingress: 1 MB/s}
          PRODUCER_LIMITS | producers | policies: [{when: {operation: publish}, limit: {rate: 1/s}}]
          PUBLISHED_IMPORTANCE | published | policies: [{when: {operation: publish}, importance: 7}]
          BROWSER_LIMITS | browser | policies: [{when: {operation: query}, limit: {rate: 1/s}}]
          SUBSCRIBER_CAPS | caps | subscribers: {max: 1}
          DEMAND_CONDITIONS | deep | {conditions: {deep: {metric: backlog, above: 9}}, policies: [{when: {condition: deep}, importance: 1}]}
          FLEETS | fleets | fleet: {brokers: {base: "tcp://192.0.2.1:61616"}}
          """)
  void aSettingIsNamedOnlyForABrokerThatLacksItsFeature(
      BrokerFeature feature, String words, String policy) throws IOException {
    features.declare("Acme 1", EnumSet.of(feature));
    features.declare("Acme 2", EnumSet.complementOf(EnumSet.of(feature)));

    load(policy);

    assertThat(lines()).singleElement().asString().contains("Acme 1 does not support", words);
  }

  @Test
  void ratesWindowsAndImportanceBetweenQueuesNeedNoFeature() throws IOException {
    features.declare("Acme 1", EnumSet.allOf(BrokerFeature.class));

    load(
        """
        capacity: {dispatch: 1 MB/s}
        policies:
          - {when: {queue: a}, importance: high, guarantee: 1 KB/s, window: 2}
          - {when: {queue: b}, limit: {rate: 1/s, in-flight: 2, per: client}}
          - {when: {queue: c}, pause: true}
        """);
    load("mode: off\n" + DROPS);

    assertThat(lines()).isEmpty();
  }

  @Test
  void aBrokerThatComesLateIsNamedOnceAndAgainAtEachReload() throws IOException {
    load(DROPS);
    features.declare("Acme 1", EnumSet.of(BrokerFeature.DROPS));
    features.declare("Acme 1", EnumSet.of(BrokerFeature.DROPS));
    assertThat(lines()).singleElement().asString().contains("this affects 'old' (");

    load(DROPS);
    assertThat(lines()).hasSize(2);
  }

  private void load(String policy) throws IOException {
    ShaperChainBuilder shapers = new ShaperChainBuilder();
    features.loaded(
        shapers.prepare(PolicyReader.read(Files.writeString(folder.resolve("qos.yaml"), policy))),
        each -> shapers.of(each, 0).removes());
  }

  private List<String> lines() {
    return logged.toString(StandardCharsets.UTF_8).lines().toList();
  }
}
