package sluice.it.fault;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.support.Matrix;

/** The fault run on other stores, and across each kind of link between two brokers. */
@Tag(Matrix.SLOW)
@Timeout(value = 20, unit = MINUTES)
class LayoutFaultRunIT {
  /** Runs the faults that need no agent without one, to tell a broker's failure from Sluice's. */
  private static final boolean STOCK = Boolean.getBoolean("sluice.faults.stock");

  static Stream<Layout> layouts() {
    String names = System.getProperty("sluice.layouts");
    return (names == null
            ? Stream.of(Layout.values()).filter(layout -> layout != Layout.SINGLE)
            : Stream.of(names.split(",")).map(Layout::valueOf))
        .filter(layout -> layout.isArtemis() == Matrix.kind().isArtemis());
  }

  @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
  @MethodSource("layouts")
  void noMessageIsLostOrCorrupted(Layout layout) throws Exception {
    assumeTrue(Matrix.isUsualPair(), "runs on the newest brokers, with the build's Java");
    try (Rig rig = new Rig(layout)) {
      for (var broker : rig.brokers()) {
        broker.forShortLife();
        if (STOCK) {
          broker.withoutAgent();
        }
      }
      rig.start();
      if (!STOCK) {
        AgentFaults inside = new AgentFaults(rig);
        rig.survive("exceptions in hooks", () -> inside.exceptionsInHooks(20, 1000));
        rig.survive("reloads", () -> inside.reloads(20));
        rig.survive("the scheduler dies", () -> inside.scheduler("dies"));
      }
      ConnectionFaults connections = new ConnectionFaults(rig);
      rig.survive("cut connections", connections::cutConnections);
      rig.survive("a consumer that never acknowledges", connections::consumerThatNeverAcknowledges);
      if (layout.repeatsAfterABreak()) {
        rig.workload.allowRepeatsInQueues();
      }
      if (layout.hasTwoBrokers()) {
        rig.survive("a cut link", connections::cutTheLinkBetweenBrokers);
        rig.survive("kill -9 of the far broker", rig::crashFarBroker);
      }
      rig.survive("kill -9", rig::crash);
      rig.drain();
      System.out.printf("%s:%n%s%n", layout, Rig.lines(rig.workload.accounts()));

      assertThat(rig.output())
          .filteredOn(line -> line.contains(" fault in"))
          .allMatch(line -> line.matches(".*(injected|its thread has).*"));
    }
  }
}
