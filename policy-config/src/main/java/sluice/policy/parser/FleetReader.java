package sluice.policy.parser;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.When;
import sluice.policy.model.AlarmThresholds;
import sluice.policy.model.ConnectionLimit;
import sluice.policy.model.ControlTopicSettings;
import sluice.policy.model.FleetAction;
import sluice.policy.model.FleetBroker;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.FleetPermissions;
import sluice.policy.model.FleetSettings;
import sluice.policy.model.Metric;
import sluice.spi.host.Printable;

/** Reads the {@code fleet} section. */
final class FleetReader {
  private static final int MAX_BROKERS = 1000;
  private static final int MAX_URLS = 8;
  private static final int MAX_CONTROL_URLS = 3;
  private static final int MAX_LIMITS = 100;
  private static final String SCHEMES = "tcp|nio|ssl|nio\\+ssl|wss?|https?";

  private FleetReader() {}

  static FleetSettings read(YamlValue value, Path mainFile, BudgetReader budgets) {
    YamlSection section =
        new YamlSection(
            value,
            "name control period brokers limits overload battery act movable cool-down budgets");
    Map<String, FleetBroker> brokers =
        section.readOr(Collections.emptyMap(), "brokers", FleetReader::brokers);
    if (brokers.isEmpty()) {
      if (!section.has("budgets")) {
        throw value.error("'fleet' needs 'brokers' or 'budgets'");
      }
      section.refuseEach(
          "limits overload battery act movable cool-down",
          "is for brokers; list them under 'brokers'");
    }
    List<FleetBudget> shared = new ArrayList<>();
    section.ifPresent("budgets", list -> shared.addAll(budgets.read(list, brokers.keySet())));
    shared.addAll(budgets.ofLimits(brokers.keySet()));
    return new FleetSettings(
        section.parseOr("main", "name", FleetReader::name),
        control(value, section.get("control"), brokers, mainFile),
        section.readOr(SECONDS.toNanos(1), "period", given -> given.nanos("100 ms", "1 h")),
        brokers,
        thresholds(section),
        fleetPermissions(section),
        shared);
  }

  /** Checks an agent's name, which must be safe to put in selectors and control messages. */
  static String agentName(YamlValue at, String name) {
    if (!name.matches("[\\p{L}\\p{N}][\\p{L}\\p{N}_.:@ -]{0,99}")) {
      throw at.error(
          Printable.quoted(name)
              + " cannot name an agent; use up to 100 letters, digits and _.:@-");
    }
    return name;
  }

  private static String name(String text) {
    if (!text.matches("[\\w-]{1,100}")) {
      throw new IllegalArgumentException(
          "it names a topic, so use up to 100 letters, digits, _ and -");
    }
    return text;
  }

  private static Map<String, FleetBroker> brokers(YamlValue all) {
    Map<String, FleetBroker> brokers = new LinkedHashMap<>();
    for (YamlValue entry : all.namedEntries()) {
      if (brokers.size() == MAX_BROKERS) {
        throw entry.error("a fleet has at most " + MAX_BROKERS + " brokers");
      }
      YamlSection section = entry.isMapping() ? new YamlSection(entry, "url standby") : null;
      List<URI> urls =
          (section == null ? entry : section.require("url")).each(url -> url.as(FleetReader::url));
      if (urls.size() > MAX_URLS) {
        throw entry.error("a broker has at most " + MAX_URLS + " addresses");
      }
      brokers.put(
          entry.key,
          new FleetBroker(
              agentName(entry, entry.key),
              urls,
              section != null && section.readOr(false, "standby", SettingReader::flag)));
    }
    return brokers;
  }

  private static URI url(String text) {
    String advice =
        "write one connector with its port, as in tcp://192.0.2.1:61616; the schemes are tcp, nio, ssl, nio+ssl, ws, wss, http and https";
    try {
      URI url = new URI(text);
      String scheme = String.valueOf(url.getScheme()).toLowerCase(Locale.ROOT);
      if (!scheme.matches(SCHEMES)
          || url.getHost() == null
          || url.getPort() < 1
          || url.getPort() > 65_535
          || url.getUserInfo() != null
          || text.contains(",")) {
        throw new IllegalArgumentException(advice);
      }
      return new URI(scheme + text.substring(scheme.length()));
    } catch (URISyntaxException malformed) {
      throw new IllegalArgumentException(advice, malformed);
    }
  }

  private static ControlTopicSettings control(
      YamlValue fleet, @Nullable YamlValue given, Map<String, FleetBroker> brokers, Path mainFile) {
    YamlSection section =
        given != null && given.isMapping()
            ? new YamlSection(given, "url user password-file factory")
            : null;
    YamlValue named = section == null ? given : section.get("url");
    if (named == null && brokers.isEmpty()) {
      throw fleet.error("say where the agents meet, as in 'control: tcp://192.0.2.1:61616'");
    }
    List<String> urls =
        named == null
            ? Collections.singletonList(brokers.values().iterator().next().urls.get(0).toString())
            : named.each(url -> url.as(FleetReader::clientUrl));
    if (named != null && urls.size() > MAX_CONTROL_URLS) {
      throw named.error(
          "every agent connects to each of these, so list at most " + MAX_CONTROL_URLS);
    }
    if (section == null) {
      return new ControlTopicSettings(urls, null, null, null);
    }
    if (!section.has("user")) {
      section.refuse("password-file", "'password-file' needs a 'user'");
    }
    return new ControlTopicSettings(
        urls,
        section.read("user", YamlValue::text),
        section.read("password-file", path -> path.as(mainFile::resolveSibling).toAbsolutePath()),
        section.read("factory", YamlValue::text));
  }

  private static String clientUrl(String text) {
    if (!text.matches("\\S+://\\S+")) {
      throw new IllegalArgumentException(
          "write a URL for the provider's client, as in tcp://192.0.2.1:61616");
    }
    return text;
  }

  private static AlarmThresholds thresholds(YamlSection fleet) {
    List<ConnectionLimit> limits =
        fleet.readOr(Collections.emptyList(), "limits", list -> list.each(FleetReader::limit));
    if (limits.size() > MAX_LIMITS) {
      throw fleet.require("limits").error("'limits' has at most " + MAX_LIMITS + " entries");
    }
    double lowBattery = 0.2;
    Metric source = new Metric(Metric.Kind.BATTERY, "", "");
    YamlSection battery =
        fleet.read("battery", given -> new YamlSection(given, "below bean attribute"));
    if (battery != null) {
      lowBattery = battery.parseOr(lowBattery, "below", UnitParser::fraction);
      if (battery.has("bean") || battery.has("attribute")) {
        source = ConditionReader.jmxMetric(battery);
      }
    }
    return new AlarmThresholds(
        limits, fleet.parseOr(0.9, "overload", UnitParser::percentage), lowBattery, source);
  }

  private static ConnectionLimit limit(YamlValue entry) {
    YamlSection section = new YamlSection(entry, "when round-trip jitter");
    Function<YamlValue, Double> millis = given -> (double) given.nanos("1 ms", "1 h") / 1e6;
    return new ConnectionLimit(
        section.readOr(When.ALWAYS, "when", WhenReader.forLinks()::read),
        millis.apply(section.require("round-trip")),
        section.readOr(Double.POSITIVE_INFINITY, "jitter", millis));
  }

  private static FleetPermissions fleetPermissions(YamlSection fleet) {
    Set<FleetAction> actions = fleet.readOr(Collections.emptySet(), "act", FleetReader::actions);
    When movable =
        fleet.read(
            "movable",
            given -> given.isMapping() ? WhenReader.forLinks().read(given) : everyClient(given));
    if (movable == null
        && !EnumSet.of(FleetAction.REROUTE, FleetAction.TRANSPORT).containsAll(actions)) {
      throw fleet
          .require("act")
          .error(
              "a broker cannot tell which clients reconnect; name them, as in 'movable: {user: crew-*}' or 'movable: all'");
    }
    return new FleetPermissions(
        actions,
        movable,
        fleet.readOr(MINUTES.toNanos(1), "cool-down", given -> given.nanos("1 s", "24 h")));
  }

  private static When everyClient(YamlValue given) {
    if (!given.text().equalsIgnoreCase("all")) {
      throw given.error(
          "write 'movable: all', or name the clients, as in 'movable: {user: crew-*}'");
    }
    return When.ALWAYS;
  }

  private static Set<FleetAction> actions(YamlValue list) {
    String[] words =
        Stream.concat(
                Stream.of("all", "off"), Stream.of(FleetAction.values()).map(action -> action.key))
            .toArray(String[]::new);
    Set<FleetAction> actions = EnumSet.noneOf(FleetAction.class);
    for (YamlValue item : list.items()) {
      String word =
          item.text().matches("(?i)false|no")
              ? "off"
              : item.text().matches("(?i)true|yes|on") ? "all" : item.word(words);
      if (word.equals("off") && list.items().size() > 1) {
        throw item.error("'off' cannot stand beside a plan; remove one");
      }
      Stream.of(FleetAction.values())
          .filter(action -> word.equals("all") || word.equals(action.key))
          .forEach(actions::add);
    }
    return actions;
  }
}
