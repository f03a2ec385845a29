package sluice.policy.model;

import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/** A daily range of wall-clock time, which may run past midnight. Its end is exclusive. */
public final class TimeOfDayRange {
  private final LocalTime from;
  private final LocalTime until;
  private final @Nullable ZoneId zone;

  /** Equal times mean the whole day. Without a zone, the JVM's counts. */
  public TimeOfDayRange(LocalTime from, LocalTime until, @Nullable ZoneId zone) {
    this.from = from;
    this.until = until;
    this.zone = zone;
  }

  public boolean include(Instant instant) {
    LocalTime time = instant.atZone(zone != null ? zone : ZoneId.systemDefault()).toLocalTime();
    return from.isBefore(until)
        ? !time.isBefore(from) && time.isBefore(until)
        : !time.isBefore(from) || time.isBefore(until);
  }

  @Override
  public String toString() {
    return from + "-" + until + (zone == null ? "" : " " + zone);
  }
}
