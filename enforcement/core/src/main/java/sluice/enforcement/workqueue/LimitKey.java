package sluice.enforcement.workqueue;

/** Names one allowance of one policy's limit, in a way that outlasts a reload of the policy. */
public final class LimitKey {
  /** Identifies the policy for as long as its {@code when} and {@code per} stay the same. */
  public final String policyId;

  /** The destination or property value that the allowance is for; empty if there is only one. */
  public final String sharer;

  public LimitKey(String policyId, String sharer) {
    this.policyId = policyId;
    this.sharer = sharer;
  }

  /** A short text that tells it from the others. The id itself can be very long. */
  @Override
  public String toString() {
    return Integer.toHexString(policyId.hashCode()) + ":" + sharer.length() + ":" + sharer;
  }
}
