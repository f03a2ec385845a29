package sluice.policy.read;

import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import sluice.policy.model.Capacity;
import sluice.policy.model.Importance;
import sluice.policy.model.Mode;
import sluice.policy.model.Modifiers;
import sluice.policy.model.Rate;
import sluice.policy.model.Scheduling;
import sluice.policy.model.WindowSize;
import sluice.policy.text.Printable;
import sluice.policy.text.Spelling;

/** Reads the values that a policy or a capacity sets. */
final class Settings {
  /** The ways to switch something off. */
  static final String OFF = "(?i)off|false|no";

  private static final double PIPE_BURST_SECONDS = 0.004;

  private static final double MAX_BURST_SECONDS = 365 * 86_400.0;

  /** Long enough that waiting for a busy pipe does not eat into the guarantee. */
  private static final double GUARANTEE_BURST_SECONDS = 0.050;

  private static final int MAX_COUNT = 1_000_000;
  private static final int USUAL_ASYNC_MESSAGES = 1000;
  private static final double MIN_PATIENCE_SECONDS = 0.010;
  private static final double MAX_PATIENCE_SECONDS = 86_400;

  private Settings() {}

  static Mode mode(Value mode) {
    return mode.text().matches("(?i)false|no")
        ? Mode.OFF
        : Mode.valueOf(mode.word("enforce", "observe", "off").toUpperCase(Locale.ROOT));
  }

  static boolean flag(Value value) {
    return value.text().matches("(?i)yes|on")
        || (!value.text().matches("(?i)no|off") && value.word("true", "false").equals("true"));
  }

  static Importance importance(Value value) {
    switch (Spelling.fold(value.text())) {
      case "jmspriority":
        return Importance.ofJmsPriority();
      case "inherit":
        return Importance.inherited();
      default:
        return Importance.of(value.as(Settings::level));
    }
  }

  static int level(String text) {
    Integer named = Importance.NAMED.get(text.toLowerCase(Locale.ROOT));
    if (named != null) {
      return named;
    }
    if (text.matches("[+-]?\\d.*")) {
      return Units.wholeNumber(text, 0, Importance.HIGHEST);
    }
    throw new IllegalArgumentException(
        "not 0 to 9 or a level's name; " + Spelling.advice(text, Importance.NAMED.keySet()));
  }

  static Capacity capacity(Value value) {
    Section section = new Section(value, "dispatch ingress send handlers");
    boolean findsHandlers = section.readOr(false, "handlers", Settings::isAuto);
    return new Capacity(
        section.read("dispatch", Settings::dispatch),
        section.read("ingress", Settings::pipe),
        section.read("send", Settings::pipe),
        findsHandlers
            ? Runtime.getRuntime().availableProcessors()
            : section.readOr(0, "handlers", Settings::calls),
        findsHandlers);
  }

  /** A number of listener calls. */
  static int calls(Value value) {
    return value.as(text -> Units.wholeNumber(text, 1, MAX_COUNT));
  }

  /** A flag, or the length of the queue. */
  static int async(Value value) {
    if (value.text().matches("[+-]?\\d.*")) {
      return value.as(text -> Units.wholeNumber(text, 1, MAX_COUNT));
    }
    return flag(value) ? USUAL_ASYNC_MESSAGES : 0;
  }

  static long leaseNanos(Value value) {
    double seconds = value.as(Units::seconds);
    if (seconds < MIN_PATIENCE_SECONDS || seconds > MAX_PATIENCE_SECONDS) {
      throw value.error("a lease is from 10 ms to 24 h");
    }
    return Math.round(seconds * 1e9);
  }

  private static boolean isAuto(Value value) {
    return value.text().equalsIgnoreCase("auto");
  }

  /** The rate from a broker to all its consumers, or to those on a link. */
  static Rate dispatch(Value value) {
    return isAuto(value) ? Rate.AUTO : pipe(value);
  }

  private static Rate pipe(Value value) {
    if (isAuto(value)) {
      throw value.error(
          "only 'dispatch' and 'handlers' can be auto; give "
              + Printable.quoted(value.key)
              + " a rate, as in 1 MB/s");
    }
    return rate(Rate.Unit.BYTES, value.as(Units::bytesPerSecond), PIPE_BURST_SECONDS);
  }

  static Rate guarantee(Value value) {
    return rate(Rate.Unit.BYTES, value.as(Units::bytesPerSecond), GUARANTEE_BURST_SECONDS);
  }

  static long targetNanos(Value value) {
    if (!value.isMapping() && !value.isEmpty()) {
      throw value.error("name the percentile, as in 'target: {p99: 250 ms}'");
    }
    return new Section(value, "p99")
        .require("p99")
        .as(text -> Units.nanosBetween(text, "1 ms", "24 h"));
  }

  static String fairBy(Value value) {
    if (!value.isMapping() && !value.isEmpty()) {
      throw value.error("name the property, as in 'fair: {by: tenant}'");
    }
    return new Section(value, "by").require("by").text();
  }

  static WindowSize window(Value value) {
    Section section = value.isMapping() ? new Section(value, "messages patience") : null;
    WindowSize size =
        section == null
            ? value.as(Settings::windowSize)
            : section.readOr(WindowSize.AUTO, "messages", v -> v.as(Settings::windowSize));
    Double patience = section == null ? null : section.read("patience", v -> v.as(Units::seconds));
    if (patience != null && (patience < MIN_PATIENCE_SECONDS || patience > MAX_PATIENCE_SECONDS)) {
      throw value.error("a window's patience is from 10 ms to 24 h");
    }
    return patience == null ? size : new WindowSize(size.messages, Math.round(patience * 1e9));
  }

  private static WindowSize windowSize(String text) {
    if (text.matches(OFF)) {
      return WindowSize.OFF;
    }
    if (text.equalsIgnoreCase("auto")) {
      return WindowSize.AUTO;
    }
    if (!text.matches("\\+?0*[1-9].*")) {
      throw new IllegalArgumentException("write auto, off or a number of messages from 1");
    }
    return new WindowSize(Units.wholeNumber(text, 1, MAX_COUNT), WindowSize.FIXED_PATIENCE_NANOS);
  }

  static Modifiers modifiers(Value value) {
    Section section = new Section(value, "archive match");
    if (section.get("archive") == null && section.get("match") == null) {
      throw value.error("'modifiers' needs 'archive' or 'match'");
    }
    Function<Value, Integer> shift = v -> v.as(text -> Units.wholeNumber(text, -1, 1));
    return new Modifiers(section.readOr(0, "archive", shift), section.readOr(0, "match", shift));
  }

  static Scheduling scheduling(Value value) {
    Section section = new Section(value, "strategy weights");
    boolean strict =
        section.readOr("", "strategy", v -> v.word("weighted-fair", "strict")).equals("strict");
    Map<Integer, Double> weights = new HashMap<>();
    for (Value weight :
        section.<Collection<Value>>readOr(
            Collections.emptyList(), "weights", Value::namedEntries)) {
      try {
        if (weights.put(level(weight.key), weight.as(Units::positiveNumber)) != null) {
          throw weight.error("importance " + level(weight.key) + " has two weights; keep one");
        }
      } catch (IllegalArgumentException e) {
        throw weight.error("importance " + Printable.quoted(weight.key) + ": " + e.getMessage());
      }
    }
    return new Scheduling(strict, weights);
  }

  static Rate rate(Rate.Unit unit, double perSecond, double burstSeconds) {
    return new Rate(unit, perSecond, Math.round(Math.min(burstSeconds, MAX_BURST_SECONDS) * 1e9));
  }
}
