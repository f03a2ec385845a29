package sluice.agent.telemetry.jmx;

import java.util.Arrays;
import sluice.agent.telemetry.sample.AgentHealth;
import sluice.agent.text.NumberFormats;
import sluice.policy.parser.OverrideRequest;

/**
 * Offers {@code pause}, {@code override} and {@code resume} over JMX. It is a bean of its own, so
 * that a host's access rules can tell it from those that only read.
 */
final class OverridesBean {
  static final String NAME = "sluice:type=Overrides";

  private OverridesBean() {}

  static PlainBean of(AgentHealth health) {
    PlainBean bean =
        new PlainBean("Pauses and overrides, which change traffic and end by themselves")
            .attribute(
                "InForce",
                String[].class,
                "Each with its end.",
                () ->
                    health.overrides().stream()
                        .map(
                            row ->
                                row.text("text")
                                    + " ends at "
                                    + NumberFormats.time(row.number("until")))
                        .toArray(String[]::new));
    add(
        bean,
        health,
        OverrideRequest.Action.PAUSE,
        "Keeps the messages in the broker.",
        "queue",
        "topic",
        "selector",
        "for");
    add(
        bean,
        health,
        OverrideRequest.Action.OVERRIDE,
        "Sets a rate or an importance that beats the file.",
        "queue",
        "topic",
        "selector",
        "rate",
        "importance",
        "for");
    add(
        bean,
        health,
        OverrideRequest.Action.RESUME,
        "Ends those of one destination, or all.",
        "queue",
        "topic");
    return bean;
  }

  private static void add(
      PlainBean bean,
      AgentHealth health,
      OverrideRequest.Action action,
      String meaning,
      String... parameters) {
    bean.action(
        action.toString(),
        meaning,
        Arrays.asList(parameters),
        arguments -> health.override(new OverrideRequest(action, arguments)));
  }
}
