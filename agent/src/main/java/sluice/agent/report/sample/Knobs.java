package sluice.agent.report.sample;

import org.jspecify.annotations.Nullable;
import sluice.agent.text.Figures;
import sluice.enforcement.Checkpoint;
import sluice.enforcement.Enforcer;
import sluice.enforcement.cap.Cap;
import sluice.enforcement.feedback.Target;
import sluice.policy.model.Rate;
import sluice.policy.model.Snapshot;
import sluice.policy.text.Printable;

/** The rows of what the control loops turn. */
final class Knobs {
  private Knobs() {}

  static void describe(Sample sample, Snapshot file, Enforcer enforcer) {
    addPipe(sample, Checkpoint.DISPATCH.pipe(), file.capacity.dispatch, enforcer.dispatchRate(""));
    addPipe(sample, Checkpoint.INGRESS.pipe(), file.capacity.ingress, Double.NaN);
    addPipe(sample, Checkpoint.SEND.pipe(), file.capacity.send, Double.NaN);
    file.links.forEach(
        link -> addPipe(sample, link.name, link.dispatch, enforcer.dispatchRate(link.name)));
    if (file.capacity.handlers > 0) {
      sample
          .add(Kind.HANDLERS)
          .put("calls", enforcer.permits.handlers())
          .put("found", file.capacity.findsHandlers);
    }
    for (Cap cap : enforcer.roll.caps()) {
      sample
          .add(Kind.CAP)
          .put("name", cap.rule().name)
          .put("cap", cap.limit())
          .put("max", cap.rule().max)
          .put("subscribers", cap.seated())
          .put("turned-away", cap.refused())
          .put("would-turn-away", cap.wouldRefuse())
          .put("forecast", Math.round(cap.forecast))
          .put("scale-out", cap.scaleOut);
    }
    for (Target target : enforcer.targets()) {
      sample
          .add(Kind.TARGET)
          .put("name", target.policy)
          .put("p99", target.nanos)
          .put("boost", Figures.number(target.boost))
          .put("out-of-reach", target.outOfReach);
      if (target.outOfReach) {
        sample
            .add(Kind.PROBLEM)
            .put(
                "text",
                "the target of policy " + Printable.quoted(target.policy) + " is out of reach");
      }
    }
  }

  private static void addPipe(Sample sample, String name, @Nullable Rate given, double found) {
    if (given != null && !given.isAuto()) {
      sample.add(Kind.PIPE).put("name", name).put("rate", Math.round(given.perSecond));
    } else if (given != null && !Double.isNaN(found)) {
      sample.add(Kind.PIPE).put("name", name).put("rate", Math.round(found)).put("found", true);
    }
  }
}
