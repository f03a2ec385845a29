package sluice.agent.shape;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import sluice.policy.model.Policy;
import sluice.policy.read.FileContent;
import sluice.policy.read.PolicyReader;
import sluice.shaping.Chain;

class TailorTest {
  private static final Policy POLICY =
      PolicyReader.read(
              Path.of("qos.yaml"),
              path -> FileContent.of("policies: [{importance: low}]".getBytes(UTF_8)))
          .policies
          .get(0);
  private static final Chain CHAIN = new Chain(List.of("packed"), List.of(), Chain.Packs.ALL);

  private final Versions<Version> versions = new Versions<>();

  @Test
  void fifteenSubscribersShareOneRunAndEachIsWoken() throws Exception {
    Version made = () -> 10;
    AtomicInteger runs = new AtomicInteger();
    CountDownLatch mayFinish = new CountDownLatch(1);
    CountDownLatch woken = new CountDownLatch(15);
    List<Tailor<Version>> gates = Stream.generate(() -> new Tailor<>(versions)).limit(15).toList();

    for (Tailor<Version> gate : gates) {
      assertThat(
              gate.order(
                  "message",
                  POLICY,
                  CHAIN,
                  4,
                  () ->
                      () -> {
                        runs.incrementAndGet();
                        mayFinish.await();
                        return made;
                      }))
          .isFalse();
      gate.whenReady(woken::countDown);
    }
    mayFinish.countDown();

    assertThat(woken.await(30, SECONDS)).isTrue();
    assertThat(gates).extracting(Tailor::take).containsOnly(made);
    assertThat(runs).hasValue(1);
  }

  @Test
  void aShaperThatFailsWakesTheGateForTheOriginal() throws Exception {
    Tailor<Version> gate = new Tailor<>(versions);
    CountDownLatch woken = new CountDownLatch(1);

    gate.order(
        "message",
        POLICY,
        CHAIN,
        4,
        () ->
            () -> {
              throw new StackOverflowError();
            });
    gate.whenReady(woken::countDown);

    assertThat(woken.await(30, SECONDS)).isTrue();
    assertThat(gate.take()).isNull();
  }
}
