package sluice.perf.support;

import java.util.List;

/** Policy files of any length, around a load that goes to {@code load.>}. */
public final class Policies {
  public static final String SELECTING =
      "  - {when: {destination: load.>, selector: \"kind = 'urgent'\"}, importance: high}\n";

  private static final List<String> OTHERS =
      List.of(
          "  - {when: {destination: team%1$d.>}, importance: %2$d}\n",
          "  - {when: {user: app%1$d-*}, limit: {rate: 1000/s, per: client}}\n",
          "  - {when: {queue: /jobs%1$d\\..*/, selector: size > %1$d}, importance: low}\n");

  private Policies() {}

  /** With capacity to spare. Two policies match the load, and one of those has a selector. */
  public static String fifty() {
    return fifty("dispatch: 10 GB/s");
  }

  /** One ranks and limits the load, and a second reads each of its messages with a selector. */
  public static String fifty(String capacity) {
    return "capacity: {"
        + capacity
        + "}\npolicies:\n"
        + "  - {when: {destination: load.>}, importance: low, limit: {bandwidth: 5 GB/s}}\n"
        + SELECTING
        + others(48);
  }

  /** Entries of mixed kinds, none of which matches the load. */
  public static String others(int count) {
    StringBuilder entries = new StringBuilder();
    for (int i = 0; i < count; i++) {
      int number = i / OTHERS.size();
      entries.append(OTHERS.get(i % OTHERS.size()).formatted(number, number % 10));
    }
    return entries.toString();
  }
}
