package sluice.policy.model;

import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A range of wall-clock time on some days of the week. It may run past midnight, and then belongs
 * to the day on which it begins. Its end is exclusive.
 */
public final class TimeOfDayRange {
  private final LocalTime from;
  private final LocalTime until;
  private final Set<DayOfWeek> days;
  private final @Nullable ZoneId zone;

  /** Equal times mean the whole day. Without a zone, the JVM's counts. */
  public TimeOfDayRange(
      LocalTime from, LocalTime until, Set<DayOfWeek> days, @Nullable ZoneId zone) {
    this.days = EnumSet.copyOf(days);
    this.from = from;
    this.until = until;
    this.zone = zone;
  }

  public boolean include(Instant instant) {
    ZonedDateTime now = instant.atZone(zone != null ? zone : ZoneId.systemDefault());
    LocalTime time = now.toLocalTime();
    boolean beganToday = !time.isBefore(from) && days.contains(now.getDayOfWeek());
    return from.isBefore(until)
        ? beganToday && time.isBefore(until)
        : beganToday || (time.isBefore(until) && days.contains(now.getDayOfWeek().minus(1)));
  }

  @Override
  public String toString() {
    return from
        + "-"
        + until
        + (days.size() == DayOfWeek.values().length ? "" : " " + days)
        + (zone == null ? "" : " " + zone);
  }
}
