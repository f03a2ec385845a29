package sluice.policy.parser;

import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import sluice.policy.model.Capacity;
import sluice.policy.model.Importance;
import sluice.policy.model.ImportanceShift;
import sluice.policy.model.Mode;
import sluice.policy.model.Rate;
import sluice.policy.model.SchedulingSettings;
import sluice.policy.model.WindowSize;
import sluice.policy.text.Spelling;
import sluice.spi.host.Printable;

/**
 * Reads the values of single settings, such as {@code importance}, {@code window} and {@code
 * capacity}.
 */
final class SettingReader {
  /** The ways to switch something off. */
  static final String OFF = "(?i)off|false|no";

  static final String FOR_SUBSCRIBERS =
      "is for subscribers; remove 'operation' or make it subscribe";
  static final String FOR_SENDS = "is for sends; remove 'operation' or make it publish";

  private static final double CAPACITY_BURST_SECONDS = 0.004;

  private static final double MAX_BURST_SECONDS = 365 * 86_400.0;

  /** Long enough that waiting for a busy link does not eat into the guarantee. */
  private static final double GUARANTEE_BURST_SECONDS = 0.050;

  private static final int MAX_COUNT = 1_000_000;
  private static final int USUAL_ASYNC_MESSAGES = 1000;
  private static final double MIN_PATIENCE_SECONDS = 0.010;
  private static final double MAX_PATIENCE_SECONDS = 86_400;

  private SettingReader() {}

  static Mode mode(YamlValue mode) {
    return mode.text().matches("(?i)false|no")
        ? Mode.OFF
        : mode.constant(Mode.class, "enforce", "observe", "off");
  }

  static boolean flag(YamlValue value) {
    return value.text().matches("(?i)yes|on")
        || (!value.text().matches("(?i)no|off") && value.word("true", "false").equals("true"));
  }

  static Importance importance(YamlValue value) {
    switch (Spelling.fold(value.text())) {
      case "jmspriority":
        return Importance.ofJmsPriority();
      case "inherit":
        return Importance.inherited();
      default:
        return Importance.of(value.as(SettingReader::level));
    }
  }

  static int level(String text) {
    Integer named = Importance.NAMED.get(text.toLowerCase(Locale.ROOT));
    if (named != null) {
      return named;
    }
    if (text.matches("[+-]?\\d.*")) {
      return UnitParser.wholeNumber(text, 0, Importance.HIGHEST);
    }
    throw new IllegalArgumentException(
        "not 0 to 9 or a level's name; " + Spelling.advice(text, Importance.NAMED.keySet()));
  }

  static Capacity capacity(YamlValue value) {
    YamlSection section = new YamlSection(value, "dispatch ingress send handlers");
    boolean findsHandlers = section.readOr(false, "handlers", SettingReader::isAuto);
    return new Capacity(
        section.read("dispatch", SettingReader::dispatch),
        section.read("ingress", SettingReader::capacityRate),
        section.read("send", SettingReader::capacityRate),
        findsHandlers
            ? Runtime.getRuntime().availableProcessors()
            : section.readOr(0, "handlers", SettingReader::calls),
        findsHandlers);
  }

  /** A number of listener calls. */
  static int calls(YamlValue value) {
    return value.wholeNumber(1, MAX_COUNT);
  }

  /** A flag, or the length of the queue. */
  static int async(YamlValue value) {
    if (value.text().matches("[+-]?\\d.*")) {
      return value.wholeNumber(1, MAX_COUNT);
    }
    return flag(value) ? USUAL_ASYNC_MESSAGES : 0;
  }

  static long leaseNanos(YamlValue value) {
    double seconds = value.as(UnitParser::seconds);
    if (seconds < MIN_PATIENCE_SECONDS || seconds > MAX_PATIENCE_SECONDS) {
      throw value.error("a lease is from 10 ms to 24 h");
    }
    return Math.round(seconds * 1e9);
  }

  private static boolean isAuto(YamlValue value) {
    return value.text().equalsIgnoreCase("auto");
  }

  /** The rate from a broker to all its consumers, or to those on a link. */
  static Rate dispatch(YamlValue value) {
    return isAuto(value) ? Rate.AUTO : capacityRate(value);
  }

  private static Rate capacityRate(YamlValue value) {
    if (isAuto(value)) {
      throw value.error(
          "only 'dispatch' and 'handlers' can be auto; give "
              + Printable.quoted(value.key)
              + " a rate, as in 1 MB/s");
    }
    return rate(Rate.Unit.BYTES, value.as(UnitParser::bytesPerSecond), CAPACITY_BURST_SECONDS);
  }

  static Rate guarantee(YamlValue value) {
    return rate(Rate.Unit.BYTES, value.as(UnitParser::bytesPerSecond), GUARANTEE_BURST_SECONDS);
  }

  static long targetNanos(YamlValue value) {
    if (!value.isMapping() && !value.isEmpty()) {
      throw value.error("name the percentile, as in 'target: {p99: 250 ms}'");
    }
    return new YamlSection(value, "p99").require("p99").nanos("1 ms", "24 h");
  }

  static WindowSize window(YamlValue value) {
    if (!value.isMapping()) {
      return value.as(SettingReader::windowSize);
    }
    YamlSection section = new YamlSection(value, "messages patience");
    WindowSize size = section.parseOr(WindowSize.AUTO, "messages", SettingReader::windowSize);
    Double patience = section.parse("patience", UnitParser::seconds);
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
    return new WindowSize(
        UnitParser.wholeNumber(text, 1, MAX_COUNT), WindowSize.FIXED_PATIENCE_NANOS);
  }

  static ImportanceShift modifiers(YamlValue value) {
    YamlSection section = new YamlSection(value, "archive match");
    if (!section.has("archive") && !section.has("match")) {
      throw value.error("'modifiers' needs 'archive' or 'match'");
    }
    Function<YamlValue, Integer> shift = v -> v.wholeNumber(-1, 1);
    return new ImportanceShift(
        section.readOr(0, "archive", shift), section.readOr(0, "match", shift));
  }

  static SchedulingSettings scheduling(YamlValue value) {
    YamlSection section = new YamlSection(value, "strategy weights");
    boolean strict =
        section.readOr("", "strategy", v -> v.word("weighted-fair", "strict")).equals("strict");
    Map<Integer, Double> weights = new HashMap<>();
    for (YamlValue weight :
        section.<Collection<YamlValue>>readOr(
            Collections.emptyList(), "weights", YamlValue::namedEntries)) {
      try {
        if (weights.put(level(weight.key), weight.as(UnitParser::positiveNumber)) != null) {
          throw weight.error("importance " + level(weight.key) + " has two weights; keep one");
        }
      } catch (IllegalArgumentException e) {
        throw weight.error("importance " + Printable.quoted(weight.key) + ": " + e.getMessage());
      }
    }
    return new SchedulingSettings(strict, weights);
  }

  static Rate rate(Rate.Unit unit, double perSecond, double burstSeconds) {
    return new Rate(unit, perSecond, Math.round(Math.min(burstSeconds, MAX_BURST_SECONDS) * 1e9));
  }
}
