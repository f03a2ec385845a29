package sluice.agent.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import sluice.controller.broker.AdapterServices;
import sluice.controller.broker.BrokerController;
import sluice.controller.control.ControlMessage;
import sluice.controller.fleet.FleetMember;
import sluice.controller.plan.BrokerNode;
import sluice.enforcement.Enforcer;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;

/** The longest control messages from the most brokers, in a JVM with a heap of 128 MB. */
public class ControlLimitsTest {
  private static final int BROKERS = 1000;

  private final PolicySnapshot file =
      PolicyReader.read(
          Path.of("qos.yaml"),
          path ->
              FileContent.of(
                  IntStream.range(0, BROKERS)
                      .mapToObj(i -> "    n" + i + ": tcp://192.0.2.1:1\n")
                      .collect(Collectors.joining("", "fleet:\n  brokers:\n", ""))
                      .getBytes(UTF_8)));
  private long nowNanos;
  private final BrokerController site =
      new BrokerController(new SlowBroker(() -> nowNanos), new AdapterServices(null));
  private final FleetMember member =
      new FleetMember(
          "n0",
          new Enforcer(
              "n0",
              () -> nowNanos,
              () -> {},
              Runnable::run,
              (where, fault) -> {
                throw new AssertionError(fault);
              }),
          now -> 0,
          message -> {},
          Runnable::run,
          adjustment -> {});

  @Test
  void aFloodDoesNotFillTheHeap() throws Exception {
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx128m",
                "-cp",
                System.getProperty("java.class.path"),
                getClass().getName())
            .redirectErrorStream(true)
            .start();
    String output = new String(jvm.getInputStream().readAllBytes(), UTF_8);
    assertThat(jvm.waitFor()).as(output).isZero();
  }

  public static void main(String[] arguments) {
    new ControlLimitsTest().flood();
  }

  private void flood() {
    for (int i = 0; i < 4096; i++) {
      member.receive("\u20AC".repeat(ControlMessage.LONGEST));
    }
    member.step(file, file.fleet, site);
    long dropped = member.count(FleetMember.Flaw.MALFORMED);
    assertThat(dropped).isEqualTo(8_000_000 / ControlMessage.LONGEST);

    String bridge = "\nbridge to=" + "\u20AC".repeat(200) + " ms=1 reach=1 proven=1 duplex=1";
    for (int period = 0; period < 3; period++) {
      for (int i = 1; i < BROKERS; i++) {
        member.receive(
            "sluice-fleet-1 fleet=main from=n%d to=* run=r at=%d number=%d\nbroker id=x clients=0 room=0%s\nend"
                .formatted(i, 1000 * period, period + 1, period < 2 ? bridge.repeat(260) : ""));
        member.step(file, file.fleet, site);
      }
      nowNanos += SECONDS.toNanos(1);
      member.step(file, file.fleet, site);
      assertThat(member.brokerMember().topology().nodes().stream().mapToInt(BrokerNode::size).sum())
          .isLessThanOrEqualTo(60_100);
    }
    assertThat(member.count(FleetMember.Flaw.MALFORMED)).isGreaterThan(dropped);
    assertThat(member.brokerMember().topology().nodes()).hasSize(BROKERS);
  }
}
