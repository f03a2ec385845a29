package sluice.policy.model;

import java.util.Locale;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.When;

/** An entry of {@code subscribers}: a limit on how many subscribers are admitted. Immutable. */
public final class SubscriberCap {
  /** What the subscribers are counted by. Each has the whole cap to itself. */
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
