package sluice.controller.budget;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import sluice.controller.control.ControlMessage;
import sluice.controller.control.ControlRecord;

/** What a member tells a budget's coordinator. A key that it leaves out has the safe share. */
public final class Demand {
  public static final String KIND = "wants";

  /** The most keys in one message, so that it always fits. */
  static final int MOST_KEYS = 1000;

  /** Stands for all that there is, wanted by a member at which messages wait. */
  static final long ALL = Long.MAX_VALUE;

  final String budget;

  /** The run of the coordinator, and the revision, of the last grant that it has applied. */
  final String grantRun;

  final long grantRevision;

  /** How long ago its lease began; infinite if it never had one. */
  final double leaseMillis;

  /** By key, the parts that it may be using now, and the parts that it would like. */
  final Map<String, Long> has = new HashMap<>();

  final Map<String, Long> wants = new HashMap<>();

  Demand(String budget, String grantRun, long grantRevision, double leaseMillis) {
    this.budget = budget;
    this.grantRun = grantRun;
    this.grantRevision = grantRevision;
    this.leaseMillis = leaseMillis;
  }

  /** Throws IllegalArgumentException if the message is malformed. */
  public static Demand of(ControlMessage message) {
    ControlRecord subject = message.subject();
    Demand demand =
        new Demand(
            subject.text("budget"),
            subject.text("of"),
            (long) subject.number("revision"),
            subject.numberOr(Double.POSITIVE_INFINITY, "lease"));
    for (ControlRecord key : keysOf(message)) {
      demand.has.put(key.text("id"), (long) key.number("has"));
      demand.wants.put(key.text("id"), (long) key.numberOr(Double.POSITIVE_INFINITY, "wants"));
    }
    return demand;
  }

  /** The records for single keys, in a demand or a grant. */
  static List<ControlRecord> keysOf(ControlMessage message) {
    List<ControlRecord> keys = message.recordsOf("key");
    if (keys.size() > MOST_KEYS) {
      throw new IllegalArgumentException("it has too many keys");
    }
    return keys;
  }

  List<ControlRecord> records() {
    List<ControlRecord> records = new ArrayList<>();
    records.add(
        new ControlRecord(KIND)
            .put("budget", budget)
            .put("of", grantRun)
            .put("revision", (double) grantRevision)
            .put("lease", leaseMillis));
    has.forEach(
        (key, parts) -> {
          long wanted = wants.getOrDefault(key, ALL);
          records.add(
              new ControlRecord("key")
                  .put("id", key)
                  .put("has", (double) parts)
                  .put("wants", wanted == ALL ? Double.POSITIVE_INFINITY : (double) wanted));
        });
    return records;
  }
}
