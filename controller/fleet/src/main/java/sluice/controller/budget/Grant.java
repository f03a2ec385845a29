package sluice.controller.budget;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import sluice.controller.control.ControlMessage;
import sluice.controller.control.ControlRecord;

/** What a budget's coordinator tells a member. A key that it leaves out has the safe share. */
public final class Grant {
  public static final String KIND = "gets";

  final String budget;

  /** The member's run, and the time by the member's clock, of the demand that it answers. */
  final String run;

  final long askedMillis;

  /** Grows with each change of that member's shares. */
  final long revision;

  /** The parts for each key. */
  final Map<String, Long> shares = new HashMap<>();

  Grant(String budget, String run, long askedMillis, long revision) {
    this.budget = budget;
    this.run = run;
    this.askedMillis = askedMillis;
    this.revision = revision;
  }

  /** Throws IllegalArgumentException if the message is malformed. */
  public static Grant of(ControlMessage message) {
    ControlRecord subject = message.subject();
    Grant grant =
        new Grant(
            subject.text("budget"),
            subject.text("run"),
            (long) subject.number("at"),
            (long) subject.number("revision"));
    for (ControlRecord key : Demand.keysOf(message)) {
      grant.shares.put(key.text("id"), (long) key.number("parts"));
    }
    return grant;
  }

  List<ControlRecord> records() {
    List<ControlRecord> records = new ArrayList<>();
    records.add(
        new ControlRecord(KIND)
            .put("budget", budget)
            .put("run", run)
            .put("at", (double) askedMillis)
            .put("revision", (double) revision));
    shares.forEach(
        (key, parts) ->
            records.add(new ControlRecord("key").put("id", key).put("parts", (double) parts)));
    return records;
  }
}
