package sluice.policy.parser;

import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Capacity;
import sluice.policy.model.Condition;
import sluice.policy.model.Link;
import sluice.policy.model.Metric;
import sluice.policy.model.TimeOfDayRange;
import sluice.spi.host.Printable;

/** Reads one entry of {@code conditions}. */
final class ConditionReader {
  private static final double MAX_HOLD_SECONDS = 86_400;
  private static final String METRICS =
      "utilization backlog waiting-time cpu heap network battery jmx scale-out";
  private static final String TIME = "([01]?\\d|2[0-4]):([0-5]\\d)";

  /** Word processors turn the hyphen into a dash. */
  private static final Pattern SPAN =
      Pattern.compile(TIME + " *(?:-|\u2013|\u2014|to) *" + TIME, Pattern.CASE_INSENSITIVE);

  private ConditionReader() {}

  static Condition read(YamlValue value, Capacity capacity, Map<String, Link> links) {
    YamlSection section =
        new YamlSection(
            value, "metric above below link interface bean attribute during days zone hold");
    long holdNanos = section.parseOr(0L, "hold", ConditionReader::holdNanos);
    YamlValue during = section.get("during");
    if (during != null || section.has("days")) {
      for (String key : "metric above below link interface bean attribute".split(" ", -1)) {
        section.refuse(
            key,
            "a condition has '"
                + (during != null ? "during" : "days")
                + "' or a metric, not both; define two");
      }
      ZoneId zone = section.parse("zone", ConditionReader::zone);
      Set<DayOfWeek> days =
          section.readOr(EnumSet.allOf(DayOfWeek.class), "days", ConditionReader::days);
      return Condition.during(
          value.key,
          value.sourceLocation(),
          during == null
              ? Collections.singletonList(
                  new TimeOfDayRange(LocalTime.MIDNIGHT, LocalTime.MIDNIGHT, days, zone))
              : during.each(span -> span.as(text -> hours(text, days, zone))),
          holdNanos);
    }
    if (!section.has("metric")) {
      throw value.error(Printable.quoted(value.key) + " needs 'metric', 'during' or 'days'");
    }
    section.refuse("zone", "'zone' goes with 'during' or 'days'");
    Metric metric = metric(section, capacity, links);
    if (metric.kind == Metric.Kind.SCALE_OUT) {
      section.refuse("above", "scale-out is on or off; remove 'above'");
      section.refuse("below", "scale-out is on or off; for the opposite, use 'not' in a policy");
      return Condition.onMetric(
          value.key, value.sourceLocation(), metric, 0, Double.POSITIVE_INFINITY, holdNanos);
    }
    Function<YamlValue, Double> bound = given -> given.as(text -> bound(metric.kind, text));
    double above = section.readOr(Double.NEGATIVE_INFINITY, "above", bound);
    double below = section.readOr(Double.POSITIVE_INFINITY, "below", bound);
    if (Double.isInfinite(above) && Double.isInfinite(below)) {
      throw value.error(Printable.quoted(value.key) + " needs 'above' or 'below'");
    }
    if (above >= below) {
      throw value.error(
          "no value is both above and below these; for either side, define two conditions");
    }
    return Condition.onMetric(value.key, value.sourceLocation(), metric, above, below, holdNanos);
  }

  private static Metric.Kind kind(YamlSection section) {
    YamlValue named = section.require("metric");
    Metric.Kind kind =
        named.text().equalsIgnoreCase("utilisation")
            ? Metric.Kind.UTILIZATION
            : named.constant(Metric.Kind.class, METRICS.split(" ", -1));
    YamlValue bound = section.get(section.has("above") ? "above" : "below");
    return kind == Metric.Kind.BACKLOG && bound != null && UnitParser.isSize(bound.text())
        ? Metric.Kind.BACKLOG_BYTES
        : kind;
  }

  private static Metric metric(YamlSection section, Capacity capacity, Map<String, Link> links) {
    Metric.Kind kind = kind(section);
    if (!kind.isOfDemand()) {
      section.refuse("link", "'link' goes with the metrics utilization, backlog and waiting-time");
    }
    if (kind != Metric.Kind.NETWORK) {
      section.refuse("interface", "'interface' goes with 'metric: network'");
    }
    if (kind == Metric.Kind.JMX) {
      return jmxMetric(section);
    }
    section.refuseEach("bean attribute", "goes with 'metric: jmx'");
    if (!kind.isOfDemand()) {
      return new Metric(kind, section.readOr("", "interface", YamlValue::text), "");
    }
    Link link = section.read("link", name -> links.get(WhenReader.reference(name, links.keySet())));
    if (kind == Metric.Kind.UTILIZATION
        && (link == null ? capacity.dispatch : link.dispatch) == null) {
      String remedy =
          link == null
              ? "name a 'link', or set capacity.dispatch"
              : "give link " + Printable.quoted(link.name) + " a 'dispatch'";
      throw section.require("metric").error("utilization needs a rate; " + remedy);
    }
    return new Metric(kind, link == null ? "" : link.name, "");
  }

  static Metric jmxMetric(YamlSection section) {
    String bean = section.require("bean").as(ConditionReader::bean);
    return new Metric(Metric.Kind.JMX, bean, section.require("attribute").text());
  }

  private static double bound(Metric.Kind kind, String text) {
    switch (kind) {
      case NETWORK:
        return UnitParser.bytesPerSecond(text);
      case BACKLOG_BYTES:
        return (double) UnitParser.bytes(text);
      case WAITING_TIME:
        return UnitParser.seconds(text);
      case UTILIZATION:
        return UnitParser.percentage(text);
      default:
        return kind.isFraction() ? UnitParser.fraction(text) : UnitParser.number(text);
    }
  }

  /**
   * Checks only the rough form of a bean's name, since the host must be the first to load the JMX
   * classes.
   */
  private static String bean(String text) {
    int colon = text.indexOf(':');
    if (colon < 0 || !(text.indexOf('=', colon) > 0 || text.endsWith(":*"))) {
      throw new IllegalArgumentException(
          "write a bean's name in quotes, as in \"java.lang:type=Threading\"");
    }
    return text;
  }

  private static long holdNanos(String text) {
    double seconds = text.equals("0") ? 0 : UnitParser.seconds(text);
    if (seconds > MAX_HOLD_SECONDS) {
      throw new IllegalArgumentException("a hold is at most 24 h");
    }
    return Math.round(seconds * 1e9);
  }

  private static Set<DayOfWeek> days(YamlValue list) {
    Set<DayOfWeek> days = EnumSet.noneOf(DayOfWeek.class);
    list.each(item -> item.as(ConditionReader::day)).forEach(days::add);
    return days;
  }

  /** Reads a day's English name, or any beginning of it from three letters on. */
  private static DayOfWeek day(String text) {
    for (DayOfWeek day : DayOfWeek.values()) {
      if (text.length() >= 3 && day.name().startsWith(text.toUpperCase(Locale.ROOT))) {
        return day;
      }
    }
    throw new IllegalArgumentException("list each day, as in [mon, tue, wed, thu, fri, sat, sun]");
  }

  private static TimeOfDayRange hours(String text, Set<DayOfWeek> days, @Nullable ZoneId zone) {
    Matcher span = SPAN.matcher(text);
    if (!span.matches()) {
      throw new IllegalArgumentException(
          "write two times on the 24-hour clock, as in \"22:00-06:00\"");
    }
    int from = minutes(span.group(1), span.group(2));
    int until = minutes(span.group(3), span.group(4));
    if (from == until) {
      throw new IllegalArgumentException(
          "equal times could mean never or always; for always write \"00:00-24:00\"");
    }
    return new TimeOfDayRange(
        LocalTime.MIDNIGHT.plusMinutes(from), LocalTime.MIDNIGHT.plusMinutes(until), days, zone);
  }

  private static int minutes(String hour, String minute) {
    int minutes = 60 * Integer.parseInt(hour) + Integer.parseInt(minute);
    if (minutes > 24 * 60) {
      throw new IllegalArgumentException("the day ends at 24:00");
    }
    return minutes;
  }

  private static ZoneId zone(String text) {
    String known =
        ZoneId.getAvailableZoneIds().stream()
            .filter(text::equalsIgnoreCase)
            .findFirst()
            .orElse(text);
    try {
      return ZoneId.of(known);
    } catch (DateTimeException unknown) {
      throw new IllegalArgumentException(
          "write a region or an offset, as in Europe/Lisbon, UTC or +02:00", unknown);
    }
  }
}
