package sluice.agent.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.nio.file.Path;
import java.util.stream.Stream;
import sluice.controller.broker.AdapterServices;
import sluice.controller.broker.BrokerController;
import sluice.controller.control.ControlMessage;
import sluice.controller.fleet.FleetMember;
import sluice.enforcement.Enforcer;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;

/**
 * Gives control messages to an overloaded broker that keeps one budget and leases from another, so
 * that it plans on what it hears. An empty line parts two messages, and a line of {@code +} is a
 * period. {@code RUN} stands for the broker's own run.
 */
public final class ControlTarget {
  private static final PolicySnapshot FILE =
      PolicyReader.read(
          Path.of("qos.yaml"),
          path ->
              FileContent.of(
                  """
                  capacity: {dispatch: 1 MB/s, ingress: 1 MB/s}
                  fleet:
                    brokers:
                      a: tcp://192.0.2.1:1
                      b: [tcp://192.0.2.2:1, http://192.0.2.2:2]
                      c: {url: "tcp://192.0.2.3:1", standby: true}
                    limits: [{round-trip: 200 ms}]
                    act: all
                    movable: all
                    cool-down: 1 s
                    budgets:
                      - {capacity: dispatch, keeper: a, members: [a, b, c]}
                      - {capacity: ingress, keeper: b, members: [a, b]}
                  """
                      .getBytes(UTF_8)));
  private static final int MOST_PERIODS = 16;

  private final Enforcer enforcer;
  private final FleetMember member;
  private final BrokerController site;
  private long nowNanos;
  private String run = "";

  private ControlTarget() {
    enforcer =
        new Enforcer(
            "a",
            () -> nowNanos,
            () -> {},
            Runnable::run,
            (where, fault) -> {
              throw new AssertionError(fault);
            });
    enforcer.apply(FILE);
    site = new BrokerController(new SlowBroker(() -> nowNanos), new AdapterServices(null));
    member = new FleetMember("a", enforcer, now -> 1, this::carry, Runnable::run, adjustment -> {});
  }

  public static void fuzzerTestOneInput(byte[] input) {
    accepts(input);
  }

  /** True if no message had a flaw, and the broker has come to know another. */
  static boolean accepts(byte[] input) {
    ControlTarget broker = new ControlTarget();
    broker.passPeriod();
    for (String period : new String(input, UTF_8).split("\n\\+\n", MOST_PERIODS)) {
      for (String text : period.split("\n\n", -1)) {
        broker.member.receive(text.replace("RUN", broker.run));
      }
      broker.passPeriod();
    }
    return Stream.of(FleetMember.Flaw.values()).allMatch(flaw -> broker.member.count(flaw) == 0)
        && broker.member.brokerMember().topology().nodes().size() > 1;
  }

  private void passPeriod() {
    member.step(FILE, FILE.fleet, site);
    member.redirect(this, this);
    member.brokerMember().topology().hopsFrom("a");
    enforcer.step();
    member
        .leases()
        .forEach(
            lease -> {
              if (!(lease.amount() > 0 && lease.amount() <= 1e6)) {
                throw new AssertionError(
                    "the share of " + lease.budget().id + " is " + lease.amount());
              }
            });
    nowNanos += SECONDS.toNanos(1);
  }

  /** Whatever it has heard, what it says must be readable. */
  private void carry(ControlMessage message) {
    run = message.run;
    try {
      ControlMessage copy = ControlMessage.parse(message.toString());
      if (copy.records.stream().anyMatch(record -> record.numberOr(0, "parts") > 1e9)) {
        throw new AssertionError("more than the budget is granted: " + message);
      }
    } catch (IllegalArgumentException malformed) {
      throw new AssertionError(message.toString(), malformed);
    }
  }
}
