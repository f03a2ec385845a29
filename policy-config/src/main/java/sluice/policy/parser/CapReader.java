package sluice.policy.parser;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import sluice.policy.match.When;
import sluice.policy.model.AdaptiveCapSettings;
import sluice.policy.model.Importance;
import sluice.policy.model.SubscriberCap;
import sluice.policy.model.SubscriberCap.Per;
import sluice.spi.host.Printable;

/** Reads the {@code subscribers} section, which caps the number of subscribers. */
final class CapReader {
  private static final int MAX_CAPS = 100;
  private static final int MAX_SUBSCRIBERS = 10_000_000;
  private static final long USUAL_PERIOD_NANOS = SECONDS.toNanos(5);
  private static final int USUAL_PERIODS_AHEAD = 12;

  private CapReader() {}

  static List<SubscriberCap> read(YamlValue list, WhenReader whens) {
    Map<String, SubscriberCap> caps = new LinkedHashMap<>();
    for (YamlValue entry : list.items()) {
      if (caps.size() == MAX_CAPS) {
        throw entry.error("'subscribers' has at most " + MAX_CAPS + " entries");
      }
      SubscriberCap cap =
          cap(entry, caps.isEmpty() ? "subscribers" : "subscribers " + (caps.size() + 1), whens);
      if (caps.put(cap.name, cap) != null) {
        throw entry.error(
            "two entries of 'subscribers' are called "
                + Printable.quoted(cap.name)
                + "; rename one");
      }
    }
    return new ArrayList<>(caps.values());
  }

  private static SubscriberCap cap(YamlValue entry, String usualName, WhenReader whens) {
    if (!entry.isMapping() && !entry.isEmpty()) {
      throw entry.error("write the cap as in 'subscribers: {max: 90}'");
    }
    YamlSection section = new YamlSection(entry, "name when max per exempt control");
    int max = section.require("max").wholeNumber(0, MAX_SUBSCRIBERS);
    Per per =
        section.readOr(
            Per.BROKER,
            "per",
            value -> value.constant(Per.class, "broker", "destination", "user", "client"));
    if (per != Per.BROKER) {
      section.refuse(
          "control",
          "'control' finds one cap for all who share the broker; remove 'per', or narrow the cap with 'when'");
    }
    if (max == 0) {
      section.refuse("control", "'control' moves the cap below 'max', which is 0; raise that");
    }
    return new SubscriberCap(
        section.readOr(usualName, "name", YamlValue::text),
        section.readOr(When.ALWAYS, "when", value -> when(value, whens)),
        max,
        per,
        section.parseOr(Importance.LEVELS, "exempt", SettingReader::level),
        section.read("control", value -> control(value, max)));
  }

  private static When when(YamlValue value, WhenReader whens) {
    When when = whens.read(value);
    if (when.readsMessages()) {
      throw value.error(
          "a cap counts subscribers, not messages; remove 'selector' and 'larger-than'");
    }
    if (!when.isForSubscribers()) {
      throw value.error("a cap is for subscribers; remove 'operation' or make it subscribe");
    }
    return when;
  }

  private static AdaptiveCapSettings control(YamlValue value, int max) {
    YamlSection section = new YamlSection(value, "target min law period season horizon");
    long period =
        section.readOr(USUAL_PERIOD_NANOS, "period", given -> given.nanos("100 ms", "1 h"));
    Function<YamlValue, Long> span =
        given -> {
          long nanos = given.nanos("100 ms", "744 h");
          if (nanos < period) {
            throw given.error(Printable.quoted(given.key) + " cannot be shorter than the period");
          }
          return nanos;
        };
    return new AdaptiveCapSettings(
        section.require("target").as(UnitParser::messagesPerSecond),
        section.readOr(1, "min", given -> given.wholeNumber(1, max)),
        section.readOr("pi", "law", given -> given.word("p", "pi")).equals("pi"),
        period,
        section.readOr(DAYS.toNanos(1), "season", span),
        section.readOr(USUAL_PERIODS_AHEAD * period, "horizon", span));
  }
}
