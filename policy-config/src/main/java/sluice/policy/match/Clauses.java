package sluice.policy.match;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import sluice.policy.selector.Selector;

/** The keys of a {@code when} that are not name patterns. */
public final class Clauses {
  private Clauses() {}

  public static Clause operation(List<Operation> named) {
    return new Clause("operation", named) {
      @Override
      List<Match> bind(Subject subject) {
        if (named.contains(subject.operation)) {
          return Collections.singletonList(new Match(1, 0, true, null));
        }
        return subject.operation == Operation.PUBLISH && named.contains(Operation.ARCHIVE)
            ? Collections.singletonList(new Match(1, 0, true, MessageView::persistent))
            : NO_MATCH;
      }

      @Override
      boolean matchesEveryPublicationAt(Subject subject) {
        return named.contains(Operation.PUBLISH);
      }

      @Override
      Set<Operation> operations() {
        return EnumSet.copyOf(named);
      }
    };
  }

  public static Clause link(List<String> names) {
    return onSubject("link", names, subject -> names.contains(subject.link));
  }

  public static Clause condition(List<String> names) {
    return onSubject("condition", names, subject -> !Collections.disjoint(subject.holding, names));
  }

  public static Clause temporary(boolean wanted) {
    return onSubject(
        "temporary",
        Collections.singletonList(wanted),
        subject -> subject.address.temporary == wanted);
  }

  public static Clause port(List<Integer> ports) {
    return onSubject("port", ports, subject -> ports.contains(subject.client.port));
  }

  public static Clause remote(List<Network> networks) {
    return onSubject(
        "remote",
        networks,
        subject -> {
          InetAddress remote = subject.client.remote;
          return remote != null && networks.stream().anyMatch(network -> network.contains(remote));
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

  /** A list of types: each counts as its own keys. */
  public static Clause anyType(List<When> types) {
    return new Clause("type", types) {
      @Override
      List<Match> bind(Subject subject) {
        return bindEach(types, subject);
      }

      @Override
      long ways() {
        return types.stream().mapToLong(When::ways).sum();
      }

      @Override
      boolean mayMatchAt(Subject subject) {
        return types.stream().anyMatch(type -> type.mayMatchAt(subject));
      }

      @Override
      boolean namesItsDestinations() {
        return types.stream().allMatch(When::namesItsDestinations);
      }

      @Override
      boolean follows(When other) {
        return super.follows(other) || types.stream().anyMatch(type -> type.covers(other));
      }

      @Override
      Set<Operation> operations() {
        Set<Operation> named = EnumSet.noneOf(Operation.class);
        types.forEach(type -> named.addAll(type.operations()));
        return named;
      }
    };
  }

  /** Matches what none of the given does. */
  public static Clause not(List<When> excluded) {
    return new Clause("not", excluded) {
      @Override
      List<Match> bind(Subject subject) {
        List<Predicate<MessageView>> tests = new ArrayList<>();
        for (Match match : bindEach(excluded, subject)) {
          if (match.test == null) {
            return NO_MATCH;
          }
          tests.add(match.test);
        }
        return oneKey(0, tests.isEmpty() ? null : anyOf(tests).negate());
      }
    };
  }

  private static List<Match> bindEach(List<When> alternatives, Subject subject) {
    List<Match> matches = new ArrayList<>();
    alternatives.forEach(when -> matches.addAll(when.bind(subject)));
    return matches;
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

  private static Clause onSubject(String key, List<?> values, Predicate<Subject> test) {
    return new Clause(key, values) {
      @Override
      List<Match> bind(Subject subject) {
        return test.test(subject) ? oneKey(0, null) : NO_MATCH;
      }
    };
  }

  private static Clause onMessage(String key, List<?> values, Predicate<MessageView> test) {
    return new Clause(key, values) {
      @Override
      List<Match> bind(Subject subject) {
        return oneKey(0, test);
      }
    };
  }
}
