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
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;
import sluice.shaping.ShaperChain;

class ShapedVersionRequestTest {
  private static final Policy POLICY =
      PolicyReader.read(
              Path.of("qos.yaml"),
              path -> FileContent.of("policies: [{importance: low}]".getBytes(UTF_8)))
          .policies
          .get(0);
  private static final ShaperChain CHAIN =
      new ShaperChain(List.of("packed"), List.of(), ShaperChain.Compression.ALL);

  private final ShapedVersionCache<ShapedVersion> versions = new ShapedVersionCache<>();

  @Test
  void fifteenSubscribersShareOneRunAndEachIsWoken() throws Exception {
    ShapedVersion made = () -> 10;
    AtomicInteger runs = new AtomicInteger();
    CountDownLatch mayFinish = new CountDownLatch(1);
    CountDownLatch woken = new CountDownLatch(15);
    List<ShapedVersionRequest<ShapedVersion>> gates =
        Stream.generate(() -> new ShapedVersionRequest<>(versions)).limit(15).toList();

    for (ShapedVersionRequest<ShapedVersion> gate : gates) {
      assertThat(
              gate.request(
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
    assertThat(gates).extracting(ShapedVersionRequest::take).containsOnly(made);
    assertThat(runs).hasValue(1);
  }

  @Test
  void aShaperThatFailsWakesTheGateForTheOriginal() throws Exception {
    ShapedVersionRequest<ShapedVersion> gate = new ShapedVersionRequest<>(versions);
    CountDownLatch woken = new CountDownLatch(1);

    gate.request(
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
