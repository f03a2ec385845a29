package sluice.agent.telemetry.sample;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.agent.text.NumberFormats;
import sluice.enforcement.EnforcementPoint;
import sluice.enforcement.Enforcer;
import sluice.enforcement.cap.CapCounter;
import sluice.enforcement.feedback.LatencyTarget;
import sluice.policy.model.Importance;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.Rate;
import sluice.spi.host.Printable;

/**
 * Reports the settings that the control loops adjust: rates, handlers, subscriber caps, and the
 * importances with their boosts.
 */
final class ControlLoopRows {
  private ControlLoopRows() {}

  static void describe(Sample sample, PolicySnapshot file, Enforcer enforcer) {
    addImportances(sample, file);
    addRate(
        sample,
        EnforcementPoint.DISPATCH.reportName(),
        file.capacity.dispatch,
        enforcer.dispatchRate(""));
    addRate(sample, EnforcementPoint.INGRESS.reportName(), file.capacity.ingress, Double.NaN);
    addRate(sample, EnforcementPoint.SEND.reportName(), file.capacity.send, Double.NaN);
    file.links.forEach(
        link -> addRate(sample, link.name, link.dispatch, enforcer.dispatchRate(link.name)));
    if (file.capacity.handlers > 0) {
      sample
          .add(RowKind.HANDLERS)
          .put("calls", enforcer.handlerScheduler.handlers())
          .put("found", file.capacity.findsHandlers);
    }
    for (CapCounter cap : enforcer.subscribers.caps()) {
      sample
          .add(RowKind.CAP)
          .put("name", cap.rule().name)
          .put("cap", cap.limit())
          .put("max", cap.rule().max)
          .put("subscribers", cap.subscriberCount())
          .put("turned-away", cap.refused())
          .put("would-turn-away", cap.wouldRefuse())
          .put("forecast", Math.round(cap.forecast))
          .put("scale-out", cap.scaleOut);
    }
    for (LatencyTarget target : enforcer.targets()) {
      sample
          .add(RowKind.TARGET)
          .put("name", target.policy)
          .put("p99", target.nanos)
          .put("boost", NumberFormats.number(target.boost))
          .put("out-of-reach", target.outOfReach);
      if (target.outOfReach) {
        sample
            .add(RowKind.PROBLEM)
            .put(
                "text",
                "the target of policy " + Printable.quoted(target.policy) + " is out of reach");
      }
    }
  }

  /**
   * Adds to the rows that declare policies. The key {@code importance} would change their identity.
   */
  private static void addImportances(Sample sample, PolicySnapshot file) {
    Map<String, Importance> given = new HashMap<>();
    for (Policy policy : file.withObserved().policies) {
      if (policy.importance != null) {
        given.put(policy.name, policy.importance);
      }
    }
    for (Row declared : sample.all(RowKind.DECLARED)) {
      Importance importance = given.get(declared.name());
      if (importance != null) {
        declared.put("level", importance.levelFor(Importance.HIGHEST));
        if (importance.dependsOnMessage()) {
          declared.put("by-message", true);
        }
      }
    }
  }

  private static void addRate(Sample sample, String name, @Nullable Rate given, double found) {
    if (given != null && !given.isAuto()) {
      sample.add(RowKind.PIPE).put("name", name).put("rate", Math.round(given.perSecond));
    } else if (given != null && !Double.isNaN(found)) {
      sample.add(RowKind.PIPE).put("name", name).put("rate", Math.round(found)).put("found", true);
    }
  }
}
