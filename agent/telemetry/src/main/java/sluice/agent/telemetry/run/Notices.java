package sluice.agent.telemetry.run;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.NumberFormats;
import sluice.policy.model.Mode;

/** The sentences that a reader needs before the figures, such as that Sluice is switched off. */
final class Notices {
  private static final String OFF =
      "all traffic passes untouched and unmeasured, so a lack of figures does not mean a lack of traffic.";
  private static final String OBSERVE =
      "nothing is enforced. Latencies and counts are those of the untouched traffic; the figures for 'if enforced' are estimates.";

  private Notices() {}

  /** For a running JVM. Its refused edits and faults are in its {@link RowKind#PROBLEM} rows. */
  static List<String> ofLive(Sample now) {
    List<String> notices = new ArrayList<>();
    String mode = modeOf(now);
    if (!meaningOf(mode).isEmpty()) {
      notices.add("The mode is '" + mode + "': " + meaningOf(mode));
    }
    return notices;
  }

  /** For logs, given the times that they cover in all and in each mode. */
  static List<String> ofLogs(Sample totals, Coverage logged, Map<String, Coverage> byMode) {
    List<String> notices = new ArrayList<>();
    byMode.forEach(
        (mode, times) ->
            notices.add(
                "The mode was '"
                    + mode
                    + "'"
                    + (totals.all(RowKind.JVM).size() > 1 ? " in at least one JVM" : "")
                    + (times.millis() == logged.millis()
                        ? ""
                        : " for " + NumberFormats.period(times.millis()))
                    + ": "
                    + meaningOf(mode)));
    long missingMillis = totals.endMillis - totals.startMillis - logged.millis();
    if (missingMillis > totals.everyMillis) {
      notices.add(
          "The logs cover "
              + NumberFormats.period(logged.millis())
              + ", and have gaps of "
              + NumberFormats.period(missingMillis)
              + " in all. Rates are for the time that they cover.");
    }
    return notices;
  }

  /** The mode of the policy file; empty if the sample does not tell. */
  static String modeOf(Sample sample) {
    return sample.one(RowKind.STATUS).text("mode");
  }

  /** Empty for a mode that needs no notice. */
  static String meaningOf(String mode) {
    return mode.equals(Mode.OFF.toString())
        ? OFF
        : mode.equals(Mode.OBSERVE.toString()) ? OBSERVE : "";
  }
}
