package sluice.agent.report.sample;

import java.util.Comparator;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.meter.Timing;

/** Names one histogram: a policy's stage on one side. */
public final class Tag implements Comparable<Tag> {
  private static final Comparator<Tag> ORDER =
      Comparator.<Tag, String>comparing(tag -> tag.side)
          .thenComparing(tag -> tag.policy)
          .thenComparing(tag -> tag.stage);

  public final String side;
  public final String policy;
  public final Timing stage;

  public Tag(String side, String policy, Timing stage) {
    this.side = side;
    this.policy = policy;
    this.stage = stage;
  }

  /** Null for a stage that a later version has added. */
  static @Nullable Tag parse(String word) {
    String[] parts = word.split("\\.", 3);
    if (parts.length < 3) {
      throw new IllegalArgumentException("a tag is side.stage.policy");
    }
    return Stream.of(Timing.values())
        .filter(stage -> stage.key.equals(parts[1]))
        .findAny()
        .map(stage -> new Tag(parts[0], Escapes.text(parts[2]), stage))
        .orElse(null);
  }

  @Override
  public int compareTo(Tag other) {
    return ORDER.compare(this, other);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Tag && compareTo((Tag) other) == 0;
  }

  @Override
  public int hashCode() {
    return Objects.hash(side, policy, stage);
  }

  @Override
  public String toString() {
    return side + "." + stage.key + "." + Escapes.word(policy);
  }
}
