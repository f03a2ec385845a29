package sluice.agent.instrument;

import java.util.List;

/** What the check of one broker has found. It refers to no class loader of the broker's. */
final class CheckResult {
  final BrokerRelease release;

  /** What the broker lacks, in words; empty if it has all that the adapter needs. */
  final List<String> mismatches;

  final Backports backports;

  CheckResult(BrokerRelease release, List<String> mismatches, Backports backports) {
    this.release = release;
    this.mismatches = mismatches;
    this.backports = backports;
  }
}
