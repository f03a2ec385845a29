package sluice.controller.control;

import org.jspecify.annotations.Nullable;

/** What a broker's agent tells the others about itself. Immutable. */
public final class AgentState {
  private static final String KIND = "agent";

  public final String release;

  /** A checksum of the policy file in force, with the files that it includes. */
  public final String policy;

  /** Why it is not working; empty if it is. */
  public final String problem;

  public AgentState(String release, String policy, String problem) {
    this.release = release;
    this.policy = policy;
    this.problem = problem;
  }

  /** The state in a broker's message; null if that is of release 0.1.0, which tells none. */
  public static @Nullable AgentState in(ControlMessage message) {
    return message.recordsOf(KIND).stream()
        .findFirst()
        .map(
            record ->
                new AgentState(
                    record.text("release"), record.text("policy"), record.text("problem")))
        .orElse(null);
  }

  public ControlRecord toRecord() {
    return new ControlRecord(KIND)
        .put("release", release)
        .put("policy", policy)
        .put("problem", problem);
  }
}
