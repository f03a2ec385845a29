package sluice.enforcement.shape;

import sluice.enforcement.metrics.PolicyEventLog;
import sluice.enforcement.thread.Timers;
import sluice.policy.model.Policy;
import sluice.shaping.ShaperChain;
import sluice.spi.host.Log;
import sluice.spi.host.MemoryLease;

/** What all shaping in one JVM shares: the chains of shapers, their threads and their results. */
public final class Shaping {
  /** Finds the chains of shapers that were built for the policy file. */
  public interface Chains {
    ShaperChain of(Policy policy, int version);
  }

  public final ShapingExecutor executor;
  final ShapedVersionCache cache;
  final PolicyEventLog events;
  final Log log;
  private final Chains chains;

  public Shaping(Chains chains, Timers timers, MemoryLease memory, PolicyEventLog events, Log log) {
    this.chains = chains;
    this.events = events;
    this.log = log;
    executor = new ShapingExecutor(timers);
    cache = new ShapedVersionCache(executor, timers, memory);
  }

  public PolicyShapingRule ruleOf(Policy policy, int version) {
    return new PolicyShapingRule(policy, chains.of(policy, version), log);
  }
}
