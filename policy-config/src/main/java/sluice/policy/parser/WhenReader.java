package sluice.policy.parser;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.Clause;
import sluice.policy.match.Clauses;
import sluice.policy.match.IpRange;
import sluice.policy.match.NameClause;
import sluice.policy.match.NamePattern;
import sluice.policy.match.When;
import sluice.policy.selector.Selector;
import sluice.policy.text.Spelling;
import sluice.spi.host.Printable;
import sluice.spi.message.Operation;

/**
 * Reads a {@code when}, and checks that the main file defines the types, links and conditions that
 * it names.
 */
final class WhenReader {
  private static final String LINK_KEYS = "remote port bridge user group client-id not";
  private static final String POLICY_KEYS =
      "operation destination queue topic user group client-id session type selector larger-than"
          + " older-than temporary link bridge node condition not";
  private static final int MAX_SELECTOR_LENGTH = 100_000;
  private static final int MAX_TYPES_IN_LIST = 100;
  private static final int CLAUSE_BYTES = 128;

  private final String keys;
  private final Collection<String> links;
  private final Collection<String> conditions;
  private final @Nullable Map<String, When> types;

  private WhenReader(
      String keys,
      Collection<String> links,
      Collection<String> conditions,
      @Nullable Map<String, When> types) {
    this.keys = keys;
    this.links = links;
    this.conditions = conditions;
    this.types = types;
  }

  static WhenReader forLinks() {
    return new WhenReader(LINK_KEYS, Collections.emptyList(), Collections.emptyList(), null);
  }

  static WhenReader forTypes(Collection<String> links, Collection<String> conditions) {
    return new WhenReader(POLICY_KEYS, links, conditions, null);
  }

  /** Returns a reader for policies, which may also name these types. */
  WhenReader withTypes(Map<String, When> defined) {
    return new WhenReader(keys, links, conditions, defined);
  }

  When read(YamlValue value) {
    if (value.entries(Spelling::fold).isEmpty()) {
      throw value.error(
          Printable.quoted(value.key)
              + " is empty; give it a key, or remove it to match everything");
    }
    YamlSection section = new YamlSection(value, keys);
    List<Clause> all = new ArrayList<>();
    for (NameClause.Target target : NameClause.Target.values()) {
      section.ifPresent(
          target.key,
          v ->
              all.add(
                  new NameClause(target, v.each(item -> pattern(item, target.isDestination())))));
    }
    section.ifPresent("operation", v -> all.add(Clauses.operation(v.each(WhenReader::operation))));
    section.ifPresent("selector", v -> all.add(Clauses.selector(v.each(WhenReader::selector))));
    section.ifPresent("larger-than", v -> all.add(Clauses.largerThan(v.as(UnitParser::bytes))));
    section.ifPresent("older-than", v -> all.add(Clauses.olderThan(v.nanos("1 ms", "8760 h"))));
    section.ifPresent("temporary", v -> all.add(Clauses.temporary(SettingReader.flag(v))));
    section.ifPresent("link", v -> all.add(Clauses.link(v.each(item -> reference(item, links)))));
    section.ifPresent(
        "condition", v -> all.add(Clauses.condition(v.each(item -> reference(item, conditions)))));
    section.ifPresent(
        "remote", v -> all.add(Clauses.remote(v.each(item -> item.as(IpRange::parse)))));
    section.ifPresent(
        "port", v -> all.add(Clauses.port(v.each(item -> item.wholeNumber(1, 65_535)))));
    section.ifPresent("not", v -> all.add(Clauses.not(v.each(this::read))));
    value.charge(CLAUSE_BYTES * (all.size() + 1L));
    When when = new When(all).and(section.readOr(When.ALWAYS, "type", this::type));
    if (when.length() > FileContent.MAX_BYTES) {
      throw value.error(
          "with its aliases and types expanded, "
              + Printable.quoted(value.key)
              + " is larger than 2 MiB");
    }
    return when;
  }

  static NamePattern pattern(YamlValue value, boolean destination) {
    NamePattern pattern = value.as(text -> pattern(text, destination));
    value.charge(pattern.heapBytes());
    return pattern;
  }

  /** Parses a pattern, and rejects common mistakes that would give a name that matches nothing. */
  static NamePattern pattern(String text, boolean destination) {
    if (text.matches("(?s).*[\u2018\u2019\u201C\u201D\u201E].*")) {
      throw new IllegalArgumentException("curly quotes become part of the name; use plain quotes");
    }
    // A certificate's distinguished name has commas of its own.
    if (!text.startsWith("/") && text.contains(",") && (destination || !text.contains("="))) {
      throw new IllegalArgumentException("several names go in a list, as in [a, b]");
    }
    if (destination && text.matches("(?is)(queue|topic)://.*")) {
      throw new IllegalArgumentException("write the bare name, under the key 'queue' or 'topic'");
    }
    return destination ? NamePattern.ofDestination(text) : NamePattern.ofName(text);
  }

  private When type(YamlValue value) {
    Map<String, When> defined = types;
    if (defined == null) {
      throw value.error("a type cannot refer to another type; share keys with a YAML anchor");
    }
    List<When> named =
        value.each(item -> requireNonNull(defined.get(reference(item, defined.keySet()))));
    if (named.size() > MAX_TYPES_IN_LIST) {
      throw value.error("a list of types has at most " + MAX_TYPES_IN_LIST + " entries");
    }
    return named.size() == 1
        ? named.get(0)
        : new When(Collections.singletonList(Clauses.anyType(named)));
  }

  static String reference(YamlValue value, Collection<String> defined) {
    String name = value.text();
    if (!defined.contains(name)) {
      throw value.error(
          "unknown "
              + value.key
              + " "
              + Printable.quoted(name)
              + "; "
              + Spelling.advice(name, defined));
    }
    return name;
  }

  private static Operation operation(YamlValue value) {
    return value.constant(Operation.class, "publish", "subscribe", "query", "archive");
  }

  private static Selector selector(YamlValue value) {
    Selector selector = value.asLong(WhenReader::selector);
    value.charge(selector.heapBytes());
    return selector;
  }

  private static Selector selector(String text) {
    if (text.length() > MAX_SELECTOR_LENGTH) {
      throw new IllegalArgumentException(
          "a selector has at most " + MAX_SELECTOR_LENGTH + " characters");
    }
    return Selector.parse(text);
  }
}
