package sluice.policy.parser;

import static java.util.Collections.singletonList;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.policy.match.Clause;
import sluice.policy.match.Clauses;
import sluice.policy.match.NameClause;
import sluice.policy.match.When;
import sluice.policy.model.Importance;
import sluice.policy.model.Policy;
import sluice.policy.model.SourceLocation;
import sluice.policy.selector.Selector;
import sluice.spi.host.Printable;
import sluice.spi.message.Operation;

/**
 * A {@code pause}, {@code override} or {@code resume}, as given on the command line or over JMX.
 * Its values are spelled as in the policy file, but have no variables. Immutable, and always valid.
 */
public final class OverrideRequest {
  /** What is asked for. */
  public enum Action {
    PAUSE,
    OVERRIDE,
    RESUME;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private static final int MAX_LENGTH = 4000;

  public final Action action;

  /** A pattern of destinations; empty in a {@code resume} for all of them. */
  public final String destination;

  /** 0 for a {@code resume}. */
  public final long durationNanos;

  private final Map<String, String> options = new LinkedHashMap<>();
  private final NameClause.Target target;

  /**
   * Checks the options {@code queue}, {@code topic}, {@code selector}, {@code rate}, {@code
   * importance} and {@code for}. An empty one counts as absent.
   *
   * @throws IllegalArgumentException with advice for the operator
   */
  public OverrideRequest(Action action, Map<String, String> given) {
    this.action = action;
    given.forEach(this::add);
    target = options.containsKey("topic") ? NameClause.Target.TOPIC : NameClause.Target.QUEUE;
    destination = options.getOrDefault(target.key, "");
    require(
        !(options.containsKey("topic") && options.containsKey("queue")),
        "give a queue or a topic, not both");
    if (action == Action.RESUME) {
      durationNanos = 0;
      return;
    }

    require(!destination.isEmpty(), "give a queue or a topic");
    require(options.containsKey("for"), "say for how long, as in 30min");
    require(
        action == Action.PAUSE || options.containsKey("rate") || options.containsKey("importance"),
        "give a rate or an importance");
    durationNanos = parse("for", text -> UnitParser.nanosBetween(text, "1 ms", "720 h"));
    toPolicy(0);
  }

  /** Undoes {@link #encode}. */
  public static OverrideRequest decode(String line) {
    String[] words = line.split("\t", -1);
    Map<String, String> given = new LinkedHashMap<>();
    for (int i = 1; i + 1 < words.length; i += 2) {
      given.put(words[i], words[i + 1]);
    }
    return new OverrideRequest(Action.valueOf(words[0]), given);
  }

  /** One line of text, for another JVM. */
  public String encode() {
    StringBuilder line = new StringBuilder(action.name());
    options.forEach((key, value) -> line.append('\t').append(key).append('\t').append(value));
    return line.toString();
  }

  /** The policy that carries it out. Among such policies, the higher {@code precedence} wins. */
  public Policy toPolicy(int precedence) {
    List<Clause> clauses = new ArrayList<>();
    clauses.add(Clauses.operation(singletonList(Operation.SUBSCRIBE)));
    clauses.add(
        new NameClause(
            target, singletonList(parse(target.key, text -> WhenReader.pattern(text, true)))));
    if (options.containsKey("selector")) {
      clauses.add(Clauses.selector(singletonList(parse("selector", Selector::parse))));
    }

    Policy.Draft policy =
        new Policy.Draft(new SourceLocation(action.toString(), 0), new When(clauses));
    policy.name = "(" + action + " " + target.key + " " + destination + ")";
    policy.overrides = true;
    policy.precedence = precedence;
    if (action == Action.PAUSE) {
      policy.pause = true;
    }
    if (options.containsKey("importance")) {
      policy.importance = Importance.of(parse("importance", SettingReader::level));
    }
    if (options.containsKey("rate")) {
      policy.limit = parse("rate", LimitReader::ofRate);
    }
    return policy.finish();
  }

  /** Whether this one ends the other: a {@code resume} of its destination, or the same again. */
  public boolean ends(OverrideRequest other) {
    boolean samePlace = target == other.target && destination.equals(other.destination);
    return action == Action.RESUME
        ? destination.isEmpty() || samePlace
        : samePlace
            && action == other.action
            && Objects.equals(options.get("selector"), other.options.get("selector"));
  }

  /** What it acts on, as in {@code queue 'jobs'}. */
  public String place() {
    return target.key + " " + Printable.quoted(destination);
  }

  /** As in {@code the override of queue 'jobs' (rate 5/s)}. */
  @Override
  public String toString() {
    String details =
        Stream.of("selector", "rate", "importance")
            .filter(options::containsKey)
            .map(key -> key + " " + options.get(key))
            .collect(Collectors.joining(", "));
    return "the " + action + " of " + place() + (details.isEmpty() ? "" : " (" + details + ")");
  }

  private void add(String key, String value) {
    String text = value.trim();
    if (text.isEmpty()) {
      return;
    }
    require(
        key.matches(
            action == Action.RESUME
                ? "queue|topic"
                : action == Action.PAUSE
                    ? "queue|topic|selector|for"
                    : "queue|topic|selector|for|rate|importance"),
        action + " takes no " + Printable.quoted(key));
    require(
        text.length() <= MAX_LENGTH, "the " + key + " has more than " + MAX_LENGTH + " characters");
    require(
        text.chars().noneMatch(Character::isISOControl),
        "write the " + key + " on one line, without tabs");
    options.put(key, text);
  }

  private <T> T parse(String key, Function<String, T> parser) {
    String text = options.getOrDefault(key, "");
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          key + " " + Printable.quoted(text) + ": " + e.getMessage(), e);
    }
  }

  private static void require(boolean holds, String advice) {
    if (!holds) {
      throw new IllegalArgumentException(advice);
    }
  }
}
