package sluice.policy.match;

import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import sluice.policy.selector.Selector;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

/**
 * Creates the clauses of a {@code when} that are not name patterns, such as {@code operation},
 * {@code selector} and {@code not}.
 */
public final class Clauses {
  private Clauses() {}

  public static Clause operation(List<Operation> named) {
    return new Clause("operation", named) {
      @Override
      List<MatchResult> bind(MatchContext context) {
        if (named.contains(context.operation)) {
          return Collections.singletonList(new MatchResult(1, 0, true, null));
        }
        return context.operation == Operation.PUBLISH && named.contains(Operation.ARCHIVE)
            ? Collections.singletonList(new MatchResult(1, 0, true, MessageView::persistent))
            : NO_MATCH;
      }

      @Override
      boolean matchesEveryPublicationAt(MatchContext context) {
        return named.contains(Operation.PUBLISH);
      }

      @Override
      Set<Operation> operations() {
        return EnumSet.copyOf(named);
      }
    };
  }

  public static Clause link(List<String> names) {
    return onContext("link", names, context -> names.contains(context.link));
  }

  public static Clause condition(List<String> names) {
    return onContext("condition", names, context -> !Collections.disjoint(context.holding, names));
  }

  public static Clause temporary(boolean wanted) {
    return onContext(
        "temporary",
        Collections.singletonList(wanted),
        context -> context.address.temporary == wanted);
  }

  public static Clause port(List<Integer> ports) {
    return onContext("port", ports, context -> ports.contains(context.client.port));
  }

  public static Clause remote(List<IpRange> ranges) {
    return onContext(
        "remote",
        ranges,
        context -> {
          InetAddress remote = context.client.remote;
          return remote != null && ranges.stream().anyMatch(range -> range.contains(remote));
        });
  }

  public static Clause selector(List<Selector> selectors) {
    List<Predicate<MessageView>> tests = new ArrayList<>();
    selectors.forEach(selector -> tests.add(selector::selects));
    return onMessage("selector", selectors, anyOf(tests));
  }

  public static Clause largerThan(long bytes) {
    return onMessage(
        "larger-than",
        Collections.singletonList(bytes + " B"),
        message -> message.bodyBytes() > bytes);
  }

  public static Clause olderThan(long nanos) {
    return onMessage(
        "older-than",
        Collections.singletonList(Duration.ofNanos(nanos)),
        message -> message.ageNanos() >= nanos);
  }

  /**
   * Matches if any of the types does. A match is as specific as the keys of the type that matched.
   */
  public static Clause anyType(List<When> types) {
    return new AnyOfClause("type", types);
  }

  /** Matches only if none of the given {@code when}s does. */
  public static Clause not(List<When> excluded) {
    Clause any = new AnyOfClause("not", excluded);
    return new Clause("not", excluded) {
      @Override
      List<MatchResult> bind(MatchContext context) {
        List<Predicate<MessageView>> tests = new ArrayList<>();
        for (MatchResult match : any.bind(context)) {
          if (match.test == null) {
            return NO_MATCH;
          }
          tests.add(match.test);
        }
        return oneKey(0, tests.isEmpty() ? null : anyOf(tests).negate());
      }
    };
  }

  private static Predicate<MessageView> anyOf(List<Predicate<MessageView>> tests) {
    if (tests.size() == 1) {
      return tests.get(0);
    }
    return message -> {
      for (int i = 0; i < tests.size(); i++) {
        if (tests.get(i).test(message)) {
          return true;
        }
      }
      return false;
    };
  }

  private static Clause onContext(String key, List<?> values, Predicate<MatchContext> test) {
    return new Clause(key, values) {
      @Override
      List<MatchResult> bind(MatchContext context) {
        return test.test(context) ? oneKey(0, null) : NO_MATCH;
      }
    };
  }

  private static Clause onMessage(String key, List<?> values, Predicate<MessageView> test) {
    return new Clause(key, values) {
      @Override
      List<MatchResult> bind(MatchContext context) {
        return oneKey(0, test);
      }
    };
  }
}
