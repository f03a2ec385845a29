package sluice.enforcement;

import static java.util.Objects.requireNonNull;
import static sluice.enforcement.Classifier.shortened;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.order.FifoBacklogIndex;
import sluice.enforcement.order.RoundRobinRankAssigner;
import sluice.enforcement.workqueue.SubQueueScheduler;
import sluice.enforcement.workqueue.TenantBacklogs;
import sluice.policy.model.Importance;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.EffectiveSettings;
import sluice.policy.resolve.PolicyResolver;
import sluice.policy.resolve.SortRequirements;
import sluice.spi.QosRuntime;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;
import sluice.spi.order.BacklogIndex;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.QueueSorter;
import sluice.spi.order.RankAssigner;
import sluice.spi.order.SortKey;

/**
 * Computes the sort key of each message in one queue or subscription from the policy. No other lock
 * is taken under its own.
 */
public final class PolicyQueueSorter implements QueueSorter {
  /** A tenant with no more than this many messages waiting counts as sparse. */
  private static final int FEW_MESSAGES = 64;

  private static final int REMEMBERED_ADDRESSES = 1024;

  private final Enforcer enforcer;
  private final @Nullable Address own;
  private final boolean keepsPriorities;
  private final Map<Address, PolicyResolver> resolvers = new HashMap<>();
  private Client client = Client.UNKNOWN;
  private boolean hasScheduler;
  private @Nullable EffectiveSettings lastNoted;
  private volatile boolean allowsScheduling = true;

  /** The policy that the resolvers and the requirements are for. */
  private volatile @Nullable ActivePolicy activePolicy;

  private volatile SortRequirements requirements =
      SortRequirements.ofAnyAddress(PolicySnapshot.OFF);

  public PolicyQueueSorter(Enforcer enforcer, @Nullable Address own, boolean keepsPriorities) {
    this.enforcer = enforcer;
    this.own = own;
    this.keepsPriorities = keepsPriorities;
  }

  @Override
  public synchronized void setOwner(Client subscriber) {
    if (client != subscriber) {
      client = subscriber;
      activePolicy = null;
    }
  }

  @Override
  public void allowScheduling(boolean allowed) {
    if (allowsScheduling != allowed) {
      synchronized (this) {
        allowsScheduling = allowed;
        activePolicy = null;
      }
    }
  }

  @Override
  public SortRequirements sortOrder() {
    return activePolicy == enforcer.activePolicy() ? requirements : refresh();
  }

  @Override
  public synchronized void noteAddress(Address address) {
    refresh();
    policyResolver(address);
  }

  @Override
  public synchronized SortKey sortKeyOf(
      Address address, MessageView message, @Nullable String group) {
    if (activePolicy != enforcer.activePolicy()) {
      refresh();
    }
    PolicyResolver resolver = policyResolver(address);
    SortRequirements now = requirements;
    if (hasScheduler && now.isScheduled()) {
      return new SubQueueClassifier(
              requireNonNull(activePolicy).queueLimits, resolver, now, address, message)
          .keyOf(
              group == null ? null : shortened(group),
              importance -> levelOf(importance, message, now),
              settings -> noteUsage(settings, message));
    }
    EffectiveSettings settings = resolver.effectiveSettings(message);
    noteUsage(settings, message);
    String property =
        settings.fairFrom == null ? null : requireNonNull(settings.fairFrom.fair).property;
    String tenant =
        !now.fair
            ? null
            : property == null ? "" : shortened(Objects.toString(message.field(property), ""));
    int level = levelOf(settings.importance, message, now);
    boolean canOvertake =
        now.fair || settings.importance > Integer.numberOfTrailingZeros(now.levels);
    return new SortKey(
        level,
        tenant,
        group == null ? null : shortened(group),
        canOvertake,
        message.persistent() ? 1 : 0);
  }

  @Override
  public SortKey lastKey(@Nullable String group, boolean persistent) {
    return new SortKey(0, sortOrder().fair ? "" : null, group, false, persistent ? 1 : 0);
  }

  @Override
  public SortKey usualKey(@Nullable String group) {
    return new SortKey(sortOrder().usual, null, group, false, 0);
  }

  @Override
  public MemoryLease.Claim claimOf(SortKey sortKey, int tenantCount) {
    return claimOf(sortKey, tenantCount, sortOrder().usual);
  }

  /** As the other {@code claimOf}, given the level of the queue's usual traffic. */
  public static MemoryLease.Claim claimOf(SortKey sortKey, int tenantCount, int usualLevel) {
    if (tenantCount > FEW_MESSAGES) {
      return sortKey.level > usualLevel ? MemoryLease.Claim.SPARSE : MemoryLease.Claim.BULK;
    }
    return sortKey.level > usualLevel
        ? MemoryLease.Claim.URGENT
        : sortKey.tenant != null ? MemoryLease.Claim.SPARSE : MemoryLease.Claim.BULK;
  }

  @Override
  public long readAheadBytes(int keys) {
    int percent = MemoryLease.Claim.READ_AHEAD.percent - MemoryLease.Claim.BULK.percent;
    return enforcer.memory.ceilingOf(MemoryUse.SORTING) / 100 * percent / Math.max(1, keys);
  }

  @Override
  public void noteNoMemory(MemoryLease.Claim refused) {
    // Bulk traffic belongs at the back anyway, and reading ahead goes on later.
    if (refused.percent > MemoryLease.Claim.READ_AHEAD.percent) {
      enforcer.faults.once(
          "overtaking",
          "the memory for overtaking is used up, so some important messages wait in the order of their arrival");
    }
  }

  @Override
  public RankAssigner newRanks() {
    TenantBacklogs backlogs = new TenantBacklogs(enforcer.clock);
    enforcer.gates.add(backlogs, queueName());
    return new RoundRobinRankAssigner(backlogs);
  }

  /** See {@link QosRuntime#newScheduler}. */
  @SuppressWarnings("unchecked") // The scheduler only hands back the messages that it was given.
  public synchronized <M> QueueScheduler<M> newScheduler(DispatchTrigger trigger) {
    hasScheduler = true;
    SubQueueScheduler scheduler =
        new SubQueueScheduler(
            this,
            () -> enforcer.activePolicy().queueLimits,
            enforcer.memory.lease(MemoryUse.SORTING),
            enforcer.clock,
            enforcer.timers,
            trigger,
            "queue " + System.identityHashCode(this));
    enforcer.gates.add(scheduler, queueName());
    return (QueueScheduler<M>) scheduler;
  }

  @Override
  public BacklogIndex newBacklogIndex(MemoryLease lease) {
    return new FifoBacklogIndex(lease);
  }

  /**
   * The level at which a message is sorted. Messages of the usual importance keep the provider's
   * priorities, within the levels that the policy leaves free around that importance.
   */
  private int levelOf(int importance, MessageView message, SortRequirements now) {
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

  private void noteUsage(EffectiveSettings settings, MessageView message) {
    PolicyUsage usage = requireNonNull(activePolicy).usage;
    if (settings != lastNoted) {
      lastNoted = settings;
      usage.noteMatches(settings);
    }
    if (settings.namesProperties) {
      usage.noteProperties(settings, message);
    }
  }

  private String queueName() {
    return own == null ? "" : Objects.toString(own.consumerQueue, own.name);
  }

  private synchronized SortRequirements refresh() {
    ActivePolicy present = enforcer.activePolicy();
    if (activePolicy != present) {
      List<Address> known = new ArrayList<>(resolvers.keySet());
      SortRequirements before = requirements;
      resolvers.clear();
      SortRequirements fresh =
          own == null
              ? allowed(SortRequirements.ofAnyAddress(present.snapshot))
              : requirementsOf(decide(present, own));
      for (Address address : own == null ? Collections.<Address>emptyList() : known) {
        fresh = fresh.and(requirementsOf(decide(present, address)));
      }
      requirements = fresh.basis.equals(before.basis) ? before : fresh;
      activePolicy = present;
    }
    return requirements;
  }

  private PolicyResolver policyResolver(Address address) {
    PolicyResolver known = resolvers.get(address);
    if (known != null) {
      return known;
    }
    if (resolvers.size() >= REMEMBERED_ADDRESSES) {
      resolvers.clear();
    }
    PolicyResolver resolver = decide(requireNonNull(activePolicy), address);
    if (own != null) {
      requirements = requirements.and(requirementsOf(resolver));
    }
    return resolver;
  }

  private SortRequirements requirementsOf(PolicyResolver resolver) {
    return allowed(resolver.sortRequirements());
  }

  private SortRequirements allowed(SortRequirements wanted) {
    return allowsScheduling ? wanted : wanted.unscheduled();
  }

  private PolicyResolver decide(ActivePolicy under, Address address) {
    PolicyResolver resolver =
        new PolicyResolver(under.snapshot, under.node, Operation.SUBSCRIBE, client, address);
    resolvers.put(address, resolver);
    return resolver;
  }
}
