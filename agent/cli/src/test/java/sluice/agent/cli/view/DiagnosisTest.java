package sluice.agent.cli.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.spi.dispatch.Settlement.ACKNOWLEDGED;
import static sluice.spi.dispatch.Settlement.FAILED;

import java.io.IOException;
import java.nio.file.Path;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.agent.cli.view.ScriptedQueue.Content;
import sluice.agent.telemetry.diagnosis.Diagnosis;
import sluice.agent.telemetry.diagnosis.trouble.Finding;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.telemetry.sample.SampleReader;
import sluice.agent.telemetry.sample.SampleWriter;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;
import sluice.spi.message.Address;

/** What {@code doctor} makes of each trouble, and of traffic that only looks like it. */
class DiagnosisTest {
  private static final Content PLAIN = new Content(Map.of(), "");
  private static final int[] ALPHABET =
      "ab1.*>#/\\\"' ,:{}[]|$^\n\r\t\0é“\u2028\uD83D\uDE00".codePoints().toArray();

  private static ScriptedQueue queue(String name) {
    return new ScriptedQueue(Address.Kind.QUEUE, name);
  }

  /** One worker has 50 jobs of half a second, and gets more. */
  private static ScriptedQueue hoard(String name, String selectorOfIdle) {
    return queue(name)
        .consumer("slow", "", at -> 10 + 2 * at, at -> 2 * at)
        .consumer("idle", selectorOfIdle, at -> 0, at -> 0);
  }

  /** 2,000 messages of 20 ms. */
  private static ScriptedQueue backlog(String name, Content usual) {
    ScriptedQueue queue = queue(name).consumer("worker", "", at -> 1000, at -> 50 * at);
    queue.waiting = at -> 1000;
    queue.oldest = usual;
    return queue;
  }

  private static ScriptedQueue flood(String name, String flooder) {
    ScriptedQueue queue = backlog(name, PLAIN).arrivals(flooder, 100, PLAIN);
    Stream.of("one", "two", "three").forEach(device -> queue.arrivals(device, 2, PLAIN));
    return queue;
  }

  private static ScriptedQueue frozen(String topic, String subscriber) {
    ScriptedQueue queue =
        new ScriptedQueue(Address.Kind.TOPIC, topic).consumer(subscriber, "", at -> 100, at -> 0);
    queue.waiting = at -> 2000 + 100 * at;
    return queue;
  }

  /** 1 MB/s of images, and alerts that take 3 s. */
  private static ScriptedQueue link(String alerts) {
    return link(alerts, 3000);
  }

  private static ScriptedQueue link(String alerts, long alertMillis) {
    ScriptedQueue images =
        new ScriptedQueue(Address.Kind.TOPIC, "images")
            .consumer("far", "", at -> 75, at -> 25 * at);
    images.isClogged = true;
    return withImagesAndAlerts(images, alerts, alertMillis);
  }

  private static ScriptedQueue withImagesAndAlerts(
      ScriptedQueue images, String alerts, long alertMillis) {
    return images
        .deliveries("far", images.address, 25, PLAIN, 40_000, ACKNOWLEDGED, 3000)
        .deliveries(
            "far",
            Address.of(Address.Kind.TOPIC, alerts),
            5,
            PLAIN,
            200,
            ACKNOWLEDGED,
            alertMillis);
  }

  private static List<Finding> cures(ScriptedQueue queue) throws IOException {
    return queue.diagnose().stream().filter(Finding::hasCure).toList();
  }

  private static Finding only(ScriptedQueue queue, String trouble) throws IOException {
    List<Finding> found = cures(queue);
    assertThat(found).map(each -> each.trouble).containsExactly(trouble);
    read(fileOf(found));
    return found.get(0);
  }

  private static String fileOf(List<Finding> findings) {
    return new CureText(findings).file();
  }

  private static PolicySnapshot read(String file) {
    return PolicyReader.read(Path.of("qos.yaml"), path -> FileContent.of(file.getBytes(UTF_8)));
  }

  /** The text as the command prints it, after its way from the agent. */
  private static String textOf(List<Finding> findings) throws IOException {
    Sample sample = new Sample(0, 20_000, 0);
    new Diagnosis(20, 1, true, false, findings).addTo(sample);
    return new DiagnosisView(7, SampleReader.parse(SampleWriter.of(sample)), null).text();
  }

  @Test
  void aHoardedPrefetchGetsAWindowOfOne() throws IOException {
    Finding found = only(hoard("renders", ""), "hoarded-prefetch");

    assertThat(fileOf(List.of(found)))
        .contains("when: {queue: \"renders\"}", "window: {messages: 1, patience: 1 min}");
    assertThat(textOf(List.of(found)))
        .contains("'slow' at 127.0.0.1 has 50 unacknowledged", "about 510 ms in place of 25 s");
  }

  @Test
  void aWorkerThatMayNotTakeTheJobsIsNotIdle() throws IOException {
    ScriptedQueue exclusive = hoard("renders", "");
    exclusive.isExclusive = true;
    ScriptedQueue grouped = hoard("renders", "");
    grouped.oldest = new Content("JMSXGroupID", "one");

    assertThat(cures(hoard("renders", "kind = 'other'"))).isEmpty();
    assertThat(cures(exclusive)).isEmpty();
    assertThat(cures(grouped)).isEmpty();
  }

  @Test
  void aBatchThatIsBeingFilledIsNoHoard() throws IOException {
    assertThat(
            cures(
                queue("audit")
                    .consumer("batcher", "", at -> 1 + 5 * (at % 7), at -> 35 * (at / 7))
                    .consumer("single", "", at -> 0, at -> 5 * at)))
        .isEmpty();
    assertThat(
            cures(
                queue("audit")
                    .consumer("batcher", "", at -> 5 * at, at -> 0)
                    .consumer("single", "", at -> 0, at -> 5 * at)))
        .isEmpty();
  }

  /** A commit that empties the queue ends its history, so only the first case is seen to batch. */
  @ParameterizedTest
  @CsvSource({"7, 1", "7, 0", "60, 0"})
  void aBatchThatIsBeingFilledNeedsNoCure(int secondsPerBatch, int leftAfterCommit)
      throws IOException {
    ScriptedQueue audit =
        queue("audit")
            .consumer(
                "batcher",
                "",
                at -> leftAfterCommit + 10 * (at % secondsPerBatch),
                at -> 10 * (at - at % secondsPerBatch))
            .consumer("single", "", at -> 0, at -> 10 * at)
            .arrivals("large-tenant", 19, PLAIN)
            .arrivals("small-tenant", 1, PLAIN);

    assertThat(cures(audit)).map(each -> each.trouble).isEmpty();
  }

  @Test
  void aWorkerThatTakesManyJobsAndAcknowledgesNoneGetsARemark() throws IOException {
    List<Finding> found =
        queue("renders")
            .consumer("hung", "", at -> 200 + 5 * at, at -> 0)
            .consumer("other", "", at -> 0, at -> 10 * at)
            .diagnose();

    assertThat(found).noneMatch(Finding::hasCure);
    assertThat(textOf(found)).contains("'hung' at 127.0.0.1 has 300", "acknowledged none in 20 s");
  }

  @Test
  void aWorkerWhoseJobsOnlyExpireIsNotFillingABatch() throws IOException {
    only(
        queue("renders")
            .consumer("hung", "", at -> 1000 - at, at -> 0)
            .consumer("idle", "", at -> 0, at -> 0),
        "hoarded-prefetch");
  }

  @Test
  void aFloodIsFoundBesideABatchThatIsBeingFilled() throws IOException {
    only(flood("readings", "loop").consumer("batcher", "", at -> at, at -> 0), "flooding-producer");
  }

  @Test
  void theKeyThatSetsAMinorityApartIsFoundAndOtherContentsStayOut() throws IOException {
    Function<String, Content> order =
        customer ->
            new Content(
                Map.of("batch", customer.length()),
                "<order card='secret'><customer>" + customer + "</customer></order>");

    Finding found =
        only(
            backlog("orders", order.apply("acme"))
                .arrivals("portal", 1, order.apply("corner-shop")),
            "rare-behind-backlog");

    assertThat(fileOf(List.of(found)))
        .contains(
            "xml_order_customer: {xml: \"order/customer\"}",
            "fair: {by: \"xml_order_customer\"}",
            "#   when: {queue: \"orders\", selector: \"xml_order_customer = 'corner-shop'\"}");
    assertThat(textOf(List.of(found)))
        .contains("about 65 ms in place of 40 s", "the property batch")
        .doesNotContain("secret");
  }

  @Test
  void aValueThatCameOnlyOnceIsNotShown() throws IOException {
    AtomicInteger numbers = new AtomicInteger();
    Map<String, Object> ticket =
        new AbstractMap<>() {
          @Override
          public Set<Entry<String, Object>> entrySet() {
            return Set.of(Map.entry("ticket", "secret-" + numbers.incrementAndGet()));
          }
        };

    Finding found =
        only(
            backlog("jobs", PLAIN).arrivals("portal", 1, new Content(ticket, "")),
            "rare-behind-backlog");

    assertThat(textOf(List.of(found))).contains("the property ticket").doesNotContain("secret");
  }

  @Test
  void aMinorityThatIsServedAtOnceHasNoTrouble() throws IOException {
    Content urgent = new Content("kind", "urgent");
    ScriptedQueue sorted =
        backlog("jobs", new Content("kind", "bulk")).arrivals("portal", 1, urgent);

    assertThat(cures(sorted.deliveries("worker", sorted.address, 1, urgent, 10, ACKNOWLEDGED, 40)))
        .isEmpty();
  }

  @Test
  void aKeyThatOnlyCountsUpGivesARemarkAndNoCure() throws IOException {
    ScriptedQueue batch = backlog("exports", new Content("page", 1));
    batch.newest = new Content("page", 9);

    List<Finding> found = batch.diagnose();

    assertThat(found).noneMatch(Finding::hasCure);
    assertThat(textOf(found))
        .contains("nothing that a policy would cure", "backlog in queue 'exports'");
  }

  @Test
  void aFloodIsLimitedToHalfOfTheRoomThatTheOthersLeave() throws IOException {
    assertThat(fileOf(List.of(only(flood("readings", "loop"), "flooding-producer"))))
        .contains("operation: publish", "limit: {rate: 22/s, per: client}");
  }

  @Test
  void aFrozenSubscriberAloneLosesItsStaleCopies() throws IOException {
    assertThat(fileOf(List.of(only(frozen("prices.>", "laptop"), "frozen-subscriber"))))
        .contains("when: {topic: \"prices.>\", client-id: \"laptop\"}", "max-delay: 10 s", "DROPS");
  }

  @Test
  void aFrozenSubscriberWithNoChosenIdIsNamedByItsSession() throws IOException {
    assertThat(fileOf(List.of(only(frozen("prices", "ID:host-1"), "frozen-subscriber"))))
        .contains("when: {topic: \"prices\", session: \"ID:host-1\"}");
  }

  @Test
  void aKeyThatLooksLikeASecretIsNeverProposed() throws IOException {
    ScriptedQueue jobs =
        new ScriptedQueue(Address.Kind.QUEUE, "jobs")
            .consumer("worker", null, at -> 10, at -> 50 * at)
            .arrivals("shop", 1, new ScriptedQueue.Content("userApiKey", "swordfish"));
    jobs.waiting = at -> 5000;
    jobs.oldest = new ScriptedQueue.Content("userApiKey", "marlin");

    assertThat(cures(jobs)).isEmpty();
  }

  @Test
  void aBacklogThatDrainsFromAPrefetchCountsAsTraffic() throws IOException {
    ScriptedQueue jobs =
        new ScriptedQueue(Address.Kind.QUEUE, "jobs")
            .consumer("worker", null, at -> 1000 - 40 * at, at -> 40 * at);

    assertThat(cures(jobs)).isEmpty();
    assertThat(jobs.recording.messages()).isEqualTo(40 * ScriptedQueue.SECONDS_WATCHED);
  }

  @Test
  void aSubscriberThatStillReadsIsNotFrozen() throws IOException {
    assertThat(
            new ScriptedQueue(Address.Kind.TOPIC, "news")
                .consumer("lazy", "", at -> 50 * at, at -> 0)
                .diagnose())
        .isEmpty();
  }

  @Test
  void aFullLinkIsPacedJustUnderItsRate() throws IOException {
    Finding found = only(link("alerts"), "full-link");
    String file = fileOf(List.of(found));

    assertThat(file).contains("{when: {remote: \"127.0.0.1\"}, dispatch: 930 KB/s}");
    assertThat(
            read(file.replaceAll("(?m)^( *)# (policies:|- name:|  when:|  importance:)", "$1$2"))
                .policies)
        .map(policy -> policy.name)
        .containsExactly("hurry alerts");
  }

  @Test
  void aQueueBeyondAProxyShowsInEqualDelays() throws IOException {
    ScriptedQueue proxied = link("alerts");
    proxied.isClogged = false;

    only(proxied, "full-link");
  }

  @Test
  void equalDelaysUntilOneCommitAreNoFullLink() throws IOException {
    ScriptedQueue batched =
        new ScriptedQueue(Address.Kind.TOPIC, "images")
            .consumer("far", "", at -> 1 + 25 * (at % 6), at -> 150 * (at / 6));

    assertThat(cures(withImagesAndAlerts(batched, "alerts", 3000)))
        .map(each -> each.trouble)
        .isEmpty();
  }

  @Test
  void aSlowConsumerWithAnEmptySocketIsNoFullLink() throws IOException {
    ScriptedQueue slow = link("alerts", 500);
    slow.isClogged = false;

    assertThat(cures(slow)).isEmpty();
  }

  @Test
  void messagesThatFailAgainAndAgainGetPauses() throws IOException {
    ScriptedQueue loop = queue("billing");
    loop.deliveries("worker", loop.address, 5, new Content("JMSXDeliveryCount", 7), 10, FAILED, 100)
        .deliveries("worker", loop.address, 5, PLAIN, 10, ACKNOWLEDGED, 1500);
    ScriptedQueue once = queue("billing");

    assertThat(fileOf(List.of(only(loop, "redelivery-loop"))))
        .contains("retry: {delay: 1 s}")
        .doesNotContain("breaker");
    assertThat(cures(once.deliveries("worker", once.address, 5, PLAIN, 10, FAILED, 100))).isEmpty();
  }

  @Test
  void aLongGroupStepsAsideForTheOthers() throws IOException {
    ScriptedQueue groups =
        backlog("orders", new Content("JMSXGroupID", "import"))
            .consumer("idle", "", at -> 0, at -> 0)
            .arrivals("shop", 2, new Content("JMSXGroupID", "cart"));

    assertThat(fileOf(List.of(only(groups, "blocked-group"))))
        .contains("limit: {in-flight: 1, per: {property: JMSXGroupID}}");
  }

  @Test
  void anyNameOrValueStaysTextInTheOutputAndInTheFile() throws IOException {
    Random random = new Random(21);
    for (int round = 0; round < 60; round++) {
      int[] letters =
          random
              .ints(1 + random.nextInt(round % 10 == 0 ? 300 : 6), 0, ALPHABET.length)
              .map(at -> ALPHABET[at])
              .toArray();
      String name = (round % 5 == 0 ? "${" : "") + new String(letters, 0, letters.length);
      List<Finding> found = new ArrayList<>();
      for (ScriptedQueue queue :
          List.of(
              hoard(name, ""),
              flood(name, name),
              frozen(name, "laptop"),
              frozen("prices", name),
              link(name),
              backlog(name, new Content("kind", "usual"))
                  .arrivals(name, 1, new Content("kind", name)))) {
        found.addAll(queue.diagnose());
      }
      String file = fileOf(found.stream().filter(Finding::hasCure).toList());

      assertThat(read(file).policies).as(file).hasSizeBetween(3, 5);
      assertThat(read(file.replaceAll("(?m)^  # (- name:|  when:|  importance:)", "  $1")).links)
          .as(file)
          .hasSize(1);
      assertThat(textOf(found)).doesNotContain("\r", "\0", "\u2028");
    }
  }
}
