package sluice.enforcement.shape;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import sluice.enforcement.memory.MemoryBudget;
import sluice.enforcement.metrics.MetricsRegistry;
import sluice.enforcement.metrics.PolicyEventLog;
import sluice.enforcement.thread.Timers;
import sluice.policy.model.Policy;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;
import sluice.shaping.ShaperChain;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.host.Log;
import sluice.spi.host.MemoryUse;
import sluice.spi.message.Client;
import sluice.spi.shape.ShapeableMessage;
import sluice.spi.shape.ShapedVersion;
import sluice.spi.shape.ShapingRule;
import sluice.spi.shape.ShapingTask;

class ShapedVersionRequestTest {
  private static final Policy POLICY =
      PolicyReader.read(
              Path.of("qos.yaml"),
              path -> FileContent.of("policies: [{importance: low}]".getBytes(UTF_8)))
          .policies
          .get(0);
  private static final ShaperChain CHAIN =
      new ShaperChain(List.of("packed"), List.of(), ShaperChain.Compression.ALL);

  private final Log log = new SilentLog();
  private final Shaping shaping =
      new Shaping(
          (policy, version) -> CHAIN,
          new Timers(),
          MemoryBudget.ofHeap().lease(MemoryUse.SHAPED_COPIES),
          new PolicyEventLog(new MetricsRegistry(), log),
          log);

  @Test
  void fifteenSubscribersShareOneRunAndEachIsWoken() throws Exception {
    ShapedVersion made = () -> 10;
    AtomicInteger runs = new AtomicInteger();
    CountDownLatch mayFinish = new CountDownLatch(1);
    CountDownLatch woken = new CountDownLatch(15);
    FakeMessage message =
        new FakeMessage(
            () -> {
              runs.incrementAndGet();
              mayFinish.await();
              return made;
            });
    List<ShapedVersionRequest> gates =
        Stream.generate(() -> new ShapedVersionRequest(shaping)).limit(15).toList();

    for (ShapedVersionRequest gate : gates) {
      assertThat(gate.request(message, POLICY, 0, 4)).isEqualTo(VersionRequest.BEING_SHAPED);
      gate.whenReady(woken::countDown);
    }
    mayFinish.countDown();

    assertThat(woken.await(30, SECONDS)).isTrue();
    assertThat(gates).extracting(ShapedVersionRequest::take).containsOnly(made);
    assertThat(runs).hasValue(1);
  }

  @Test
  void aShaperThatFailsWakesTheGateForTheOriginal() throws Exception {
    ShapedVersionRequest gate = new ShapedVersionRequest(shaping);
    CountDownLatch woken = new CountDownLatch(1);

    gate.request(
        new FakeMessage(
            () -> {
              throw new StackOverflowError();
            }),
        POLICY,
        0,
        4);
    gate.whenReady(woken::countDown);

    assertThat(woken.await(30, SECONDS)).isTrue();
    assertThat(gate.take()).isNull();
  }

  private record FakeMessage(ShapingTask task) implements OutboundMessage, ShapeableMessage {
    @Override
    public ShapeableMessage shapeable() {
      return this;
    }

    @Override
    public Object cacheKey() {
      return "message";
    }

    @Override
    public boolean isCompressible() {
      return true;
    }

    @Override
    public ShapingTask newTask(ShapingRule rule) {
      return task;
    }

    @Override
    public ShapedVersion headersOnly(ShapingRule rule) {
      return () -> 0;
    }

    @Override
    public long wireBytesOf(ShapedVersion version) {
      return version.bytes();
    }

    @Override
    public long wireBytes() {
      return 100;
    }

    @Override
    public int backlog() {
      return 1;
    }

    @Override
    public long waitedMicros() {
      return 0;
    }

    @Override
    public long bodyBytes() {
      return 100;
    }

    @Override
    public int priority() {
      return 4;
    }

    @Override
    public boolean persistent() {
      return false;
    }

    @Override
    public Client producer() {
      return Client.UNKNOWN;
    }

    @Override
    public Object field(String name) {
      return null;
    }
  }

  private static final class SilentLog implements Log {
    @Override
    public void say(String message) {}

    @Override
    public void once(String topic, String message) {}

    @Override
    public void fault(String where, Throwable fault) {}

    @Override
    public void unmanaged(String topic, String reason) {}

    @Override
    public void leftAlone(String topic, String sentence) {}
  }
}
