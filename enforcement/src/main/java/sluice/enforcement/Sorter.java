package sluice.enforcement;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.order.Kind;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.MessageView;
import sluice.policy.match.Operation;
import sluice.policy.model.Importance;
import sluice.policy.model.Snapshot;
import sluice.policy.resolve.Decision;
import sluice.policy.resolve.Spread;
import sluice.policy.resolve.Verdict;

/**
 * Applies the policy to the messages that wait in one queue or subscription. Its lock is taken
 * before no other.
 */
public final class Sorter {
  private static final int REMEMBERED_ADDRESSES = 1024;
  private static final int LONGEST_NAME = 256;

  private final Enforcer enforcer;
  private final @Nullable Address own;
  private final boolean keepsPriorities;
  private final Map<Address, Decision> decisions = new HashMap<>();
  private Client client = Client.UNKNOWN;
  private volatile @Nullable Snapshot snapshot;
  private volatile Spread spread = Spread.ofAnyAddress(Snapshot.OFF);

  Sorter(Enforcer enforcer, @Nullable Address own, boolean keepsPriorities) {
    this.enforcer = enforcer;
    this.own = own;
    this.keepsPriorities = keepsPriorities;
  }

  /** For a line with one consumer: lets the policies that name that one count. */
  public synchronized void serve(Client subscriber) {
    if (client != subscriber) {
      client = subscriber;
      snapshot = null;
    }
  }

  /** How far the line's messages can differ. The same object until its {@code basis} changes. */
  public Spread spread() {
    return snapshot == enforcer.snapshot() ? spread : refresh();
  }

  /** Notes another address that the line takes messages from. */
  public synchronized void meet(Address address) {
    refresh();
    decision(address);
  }

  /** Takes the message's group, if it has one that the provider honours. */
  public synchronized Kind kindOf(Address address, MessageView message, @Nullable String group) {
    if (snapshot != enforcer.snapshot()) {
      refresh();
    }
    Verdict verdict = decision(address).verdict(message);
    Spread now = spread;
    String property = verdict.fairFrom == null ? null : verdict.fairFrom.fairBy;
    String tenant =
        !now.fair
            ? null
            : property == null ? "" : shortened(Objects.toString(message.field(property), ""));
    int level = levelOf(verdict.importance, message, now);
    boolean canOvertake =
        now.fair || verdict.importance > Integer.numberOfTrailingZeros(now.levels);
    return new Kind(
        level,
        tenant,
        group == null ? null : shortened(group),
        canOvertake,
        message.persistent() ? 1 : 0);
  }

  /**
   * The usual traffic keeps the provider's priorities, in the levels that the policy leaves free
   * around it.
   */
  private int levelOf(int importance, MessageView message, Spread now) {
    if (!keepsPriorities || importance != now.usual) {
      return importance;
    }
    int above = now.levels >> (importance + 1);
    int below = now.levels & ((1 << importance) - 1);
    int highest =
        above == 0 ? Importance.HIGHEST : importance + Integer.numberOfTrailingZeros(above);
    int lowest = Integer.SIZE - Integer.numberOfLeadingZeros(below);
    return Math.max(lowest, Math.min(highest, message.priority()));
  }

  private synchronized Spread refresh() {
    Snapshot present = enforcer.snapshot();
    if (snapshot != present) {
      List<Address> known = new ArrayList<>(decisions.keySet());
      Spread before = spread;
      decisions.clear();
      Spread fresh = own == null ? Spread.ofAnyAddress(present) : decide(present, own).spread();
      for (Address address : own == null ? Collections.<Address>emptyList() : known) {
        fresh = fresh.and(decide(present, address).spread());
      }
      spread = fresh.basis.equals(before.basis) ? before : fresh;
      snapshot = present;
    }
    return spread;
  }

  private Decision decision(Address address) {
    Decision known = decisions.get(address);
    if (known != null) {
      return known;
    }
    if (decisions.size() >= REMEMBERED_ADDRESSES) {
      decisions.clear();
    }
    Decision decision = decide(requireNonNull(snapshot), address);
    if (own != null) {
      spread = spread.and(decision.spread());
    }
    return decision;
  }

  private Decision decide(Snapshot under, Address address) {
    Decision decision =
        new Decision(under, enforcer.regime().node, Operation.SUBSCRIBE, client, address);
    decisions.put(address, decision);
    return decision;
  }

  private static String shortened(String name) {
    return name.length() <= LONGEST_NAME ? name : name.substring(0, LONGEST_NAME) + name.hashCode();
  }
}
