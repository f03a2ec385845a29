package sluice.policy.model;

import java.util.Locale;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.When;

/** An entry of {@code subscribers}. Immutable. */
public final class SubscriberCap {
  /** What has a count of its own. */
  public enum Per {
    BROKER,
    DESTINATION,
    USER,
    CLIENT;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public final String name;

  public final When when;
  public final int max;
  public final Per per;

  /** The lowest importance that is always admitted; {@link Importance#LEVELS} for none. */
  public final int exempt;

  /** Null if the cap stays at {@link #max}. */
  public final @Nullable AdaptiveCapSettings control;

  public SubscriberCap(
      String name, When when, int max, Per per, int exempt, @Nullable AdaptiveCapSettings control) {

    this.name = name;

    this.when = when;
    this.max = max;
    this.per = per;
    this.exempt = exempt;
    this.control = control;
  }
}
