package sluice.policy.model;

import java.util.Locale;

/** Whether a file or a policy is off, only observed, or enforced. The weakest comes first. */
public enum Mode {
  OFF,
  OBSERVE,
  ENFORCE;

  public Mode atMost(Mode other) {
    return compareTo(other) <= 0 ? this : other;
  }

  /** As a policy file spells it. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
