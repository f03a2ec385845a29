package sluice.policy.model;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.NamePattern;
import sluice.policy.match.Operation;

/** A policy file and all that it includes, compiled. Immutable. */
public final class Snapshot {
  /** Passes everything. */
  public static final Snapshot OFF =
      new Snapshot(
          false,
          null,
          Collections.emptyList(),
          Scheduling.DEFAULT,
          Collections.emptyMap(),
          Collections.emptyList());

  /** False with {@code mode: off}. */
  public final boolean enforced;

  /** {@code capacity.dispatch}, or null for unlimited. */
  public final @Nullable Rate dispatch;

  public final List<Link> links;
  public final Scheduling scheduling;
  public final Map<String, List<NamePattern>> groups;

  /** In the order written, without those whose own mode is off. */
  public final List<Policy> policies;

  /** Whether some policy ranks messages as they are published, so that their sender matters. */
  public final boolean ranksPublications;

  public Snapshot(
      boolean enforced,
      @Nullable Rate dispatch,
      List<Link> links,
      Scheduling scheduling,
      Map<String, List<NamePattern>> groups,
      List<Policy> policies) {
    this.enforced = enforced;
    this.dispatch = dispatch;
    this.links = Collections.unmodifiableList(new ArrayList<>(links));
    this.scheduling = scheduling;
    this.groups = Collections.unmodifiableMap(new LinkedHashMap<>(groups));
    this.policies = Collections.unmodifiableList(new ArrayList<>(policies));
    this.ranksPublications =
        policies.stream()
            .anyMatch(
                policy ->
                    policy.importance != null
                        && !policy.when.operations().stream().allMatch(Operation::isDispatch));
  }

  /** A few words for a log line. */
  public String summary() {
    return policies.size()
        + (policies.size() == 1 ? " policy" : " policies")
        + (enforced ? "" : ", mode off");
  }

  /** Whether anything is scarce, so that a message could ever wait. */
  public boolean paces() {
    return dispatch != null
        || links.stream().anyMatch(link -> link.dispatch != null)
        || policies.stream().anyMatch(policy -> policy.limit != null);
  }
}
