package sluice.agent.telemetry.diagnosis.recording;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The messages that stand behind a backlog and differ from it in one key: nearly all of the backlog
 * has one value there, and they have others.
 */
public final class Minority {
  private static final double LEAST_USUAL_SHARE = 0.8;

  /** Keys with such names are likelier to be meant than a date or a batch number. */
  private static final Pattern TELLING_NAME =
      Pattern.compile(
          "(?i).*(tenant|customer|client|account|user|org|kind|type|class|priority|urgen|origin|source|channel).*");

  /** A key that is proposed has a few of its values shown, so one with such a name never is. */
  private static final Pattern SECRET_NAME =
      Pattern.compile(
          "(?is).*(passw|secret|token|credential|authori[sz]ation|cookie|(api|access|private).?key).*");

  /** The likeliest key first. */
  static final Comparator<Minority> LIKELIEST =
      Comparator.comparing((Minority each) -> !TELLING_NAME.matcher(each.key.name).matches())
          .thenComparing(each -> each.repeatedValues.isEmpty())
          .thenComparing(each -> each.key.path != null)
          .thenComparing(each -> -each.arrivals)
          .thenComparing(each -> each.key.name);

  public final MessageKey key;

  /** The value of most of the backlog; null if most of it lacks the key. */
  public final @Nullable Object usualValue;

  public final double usualShare;

  /** How many arrived during the recording. */
  public final long arrivals;

  /** How many were among the samples of the backlog. */
  public final long inSamples;

  /** Their values that came more than once, most frequent first. The others may be identifiers. */
  public final List<Object> repeatedValues;

  private Minority(
      MessageKey key, Object usual, KeyCounts oldest, KeyCounts newest, KeyCounts arrived) {
    this.key = key;
    usualValue = usual == KeyCounts.ABSENT ? null : usual;
    usualShare = 1 - (double) oldest.besides(key, usual) / oldest.messages();
    arrivals = arrived.besides(key, usual);
    // Where the backlog's end has other values than its start, the key may only count up.
    boolean isSteady = newest.besides(key, usual) <= newest.messages() / 2;
    inSamples = isSteady ? oldest.besides(key, usual) + newest.besides(key, usual) : 0;
    // A message can be both an arrival and in a sample.
    Map<Object, Long> values = arrived.valuesOf(key);
    Stream.of(oldest, newest)
        .forEach(
            sample ->
                sample
                    .valuesOf(key)
                    .forEach((value, count) -> values.merge(value, count, Math::max)));
    values.remove(usual);
    values.remove(KeyCounts.ABSENT);
    repeatedValues =
        values.entrySet().stream()
            .filter(each -> each.getValue() > 1)
            .sorted(
                Comparator.comparing((Map.Entry<Object, Long> each) -> -each.getValue())
                    .thenComparing(each -> each.getKey().toString()))
            .map(Map.Entry::getKey)
            .collect(Collectors.toList());
  }

  /**
   * Null unless the key sets a minority apart that has to wait.
   *
   * @param prompt the messages that were acknowledged soon after their arrival
   */
  static @Nullable Minority by(
      MessageKey key, KeyCounts oldest, KeyCounts newest, KeyCounts arrived, KeyCounts prompt) {
    Optional<Map.Entry<Object, Long>> commonest =
        oldest.valuesOf(key).entrySet().stream().max(Map.Entry.comparingByValue());
    if (!commonest.isPresent() || SECRET_NAME.matcher(key.toString()).matches()) {
      return null;
    }
    Object usual = commonest.get().getKey();
    Minority found = new Minority(key, usual, oldest, newest, arrived);
    boolean waits =
        found.arrivals > 0 ? 2 * prompt.besides(key, usual) < found.arrivals : found.inSamples > 1;
    return found.usualShare >= LEAST_USUAL_SHARE && waits ? found : null;
  }
}
