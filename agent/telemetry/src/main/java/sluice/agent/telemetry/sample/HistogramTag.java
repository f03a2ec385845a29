package sluice.agent.telemetry.sample;

import java.util.Comparator;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.metrics.TimerKind;

/** Identifies one latency histogram by JVM role, policy and timed stage. */
public final class HistogramTag implements Comparable<HistogramTag> {
  private static final Comparator<HistogramTag> ORDER =
      Comparator.<HistogramTag, String>comparing(tag -> tag.side)
          .thenComparing(tag -> tag.policy)
          .thenComparing(tag -> tag.stage);

  public final String side;
  public final String policy;
  public final TimerKind stage;

  public HistogramTag(String side, String policy, TimerKind stage) {
    this.side = side;
    this.policy = policy;
    this.stage = stage;
  }

  /** Null for a stage that a later version has added. */
  static @Nullable HistogramTag parse(String word) {
    String[] parts = word.split("\\.", 3);
    if (parts.length < 3) {
      throw new IllegalArgumentException("a tag is side.stage.policy");
    }
    return Stream.of(TimerKind.values())
        .filter(stage -> stage.key.equals(parts[1]))
        .findAny()
        .map(stage -> new HistogramTag(parts[0], TagEscaping.text(parts[2]), stage))
        .orElse(null);
  }

  @Override
  public int compareTo(HistogramTag other) {
    return ORDER.compare(this, other);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof HistogramTag && compareTo((HistogramTag) other) == 0;
  }

  @Override
  public int hashCode() {
    return Objects.hash(side, policy, stage);
  }

  @Override
  public String toString() {
    return side + "." + stage.key + "." + TagEscaping.word(policy);
  }
}
