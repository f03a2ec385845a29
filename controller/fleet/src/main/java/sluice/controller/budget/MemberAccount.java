package sluice.controller.budget;

import java.util.HashMap;
import java.util.Map;
import sluice.controller.control.ControlMessage;

/** What a budget's coordinator knows of one member: what it wants, was granted and may be using. */
final class MemberAccount {
  final String name;
  final long safe;
  final long least;

  /** Only the keys for which the member has, or wants, something other than its safe share. */
  final Map<String, Share> shares = new HashMap<>();

  boolean wasHeard;
  long heardNanos;

  /** Whether it is owed a grant, since it has asked or its shares have changed. */
  boolean isOwedGrant;

  private double leaseMillis = Double.POSITIVE_INFINITY;
  private String run = "";
  private long askedMillis;
  private long revision;

  /** One key's figures, in parts of the budget. */
  static final class Share {
    long wanted;
    long granted;

    /** The most that the member may be using. It falls only when the member confirms a cut. */
    long ceiling;

    /** The revision and the time of the grant that last changed it. */
    long revision;

    long changedNanos;

    boolean isAt(long parts) {
      return granted == parts && ceiling == parts;
    }
  }

  MemberAccount(String name, long safe, long least) {
    this.name = name;
    this.safe = safe;
    this.least = least;
  }

  void onDemand(
      ControlMessage message, Demand demand, String ownRun, long leaseNanos, long nowNanos) {
    long confirmed = demand.grantRun.equals(ownRun) ? demand.grantRevision : 0;
    demand.has.forEach((key, has) -> shares.computeIfAbsent(key, unused -> newShare(has)));
    shares.forEach(
        (key, share) -> {
          long has = demand.has.getOrDefault(key, safe);
          share.wanted = demand.wants.getOrDefault(key, least);
          // Without a confirmation, an earlier grant counts until its lease has ended.
          boolean isSettled =
              confirmed >= share.revision || nowNanos - share.changedNanos > leaseNanos;
          share.ceiling = Math.max(has, isSettled ? share.granted : share.ceiling);
        });
    shares
        .entrySet()
        .removeIf(each -> each.getValue().isAt(safe) && !demand.has.containsKey(each.getKey()));
    leaseMillis = demand.leaseMillis;
    run = message.run;
    askedMillis = message.atMillis;
    heardNanos = nowNanos;
    wasHeard = true;
    isOwedGrant = true;
  }

  /** Whether its lease surely runs, so that it will not return to its safe share for a while. */
  boolean isLeased(long nowNanos, long periodNanos) {
    return leaseMillis * 1e6 + (double) (nowNanos - heardNanos)
        <= BudgetLease.LEASE_PERIODS * (double) periodNanos;
  }

  long wanted(String key) {
    Share share = shares.get(key);
    return share == null ? least : Math.max(least, share.wanted);
  }

  long granted(String key) {
    Share share = shares.get(key);
    return share == null ? safe : share.granted;
  }

  long ceiling(String key) {
    Share share = shares.get(key);
    return share == null ? safe : share.ceiling;
  }

  void change(String key, long parts, long nowNanos) {
    Share share = shares.computeIfAbsent(key, unused -> newShare(safe));
    share.granted = parts;
    share.ceiling = Math.max(share.ceiling, parts);
    share.revision = ++revision;
    share.changedNanos = nowNanos;
    isOwedGrant = true;
  }

  Grant grant(String budget) {
    isOwedGrant = false;
    Grant grant = new Grant(budget, run, askedMillis, revision);
    shares.forEach(
        (key, share) -> {
          if (share.granted != safe) {
            grant.shares.put(key, share.granted);
          }
        });
    return grant;
  }

  /** A member that has less than its safe share stays there until the others have made room. */
  private Share newShare(long has) {
    Share share = new Share();
    share.granted = Math.min(has, safe);
    share.ceiling = Math.max(has, share.granted);
    return share;
  }
}
