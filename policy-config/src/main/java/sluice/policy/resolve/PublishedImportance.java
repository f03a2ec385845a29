package sluice.policy.resolve;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Importance;
import sluice.policy.model.Policy;

/**
 * The importance that a message is given when published and keeps until dispatch: a level, a shift
 * of the level, both or neither. Immutable.
 */
public final class PublishedImportance {
  private static final int NO_IMPORTANCE = -1;
  private static final int SHIFTS = 3;

  static final PublishedImportance NOTHING = new PublishedImportance(NO_IMPORTANCE, 0, null, null);

  private static final PublishedImportance[] BY_CODE =
      new PublishedImportance[(Importance.LEVELS + 1) * SHIFTS];

  static {
    Arrays.setAll(
        BY_CODE,
        code -> new PublishedImportance(code / SHIFTS - 1, (code + 1) % SHIFTS - 1, null, null));
  }

  final @Nullable Policy importanceFrom;
  final @Nullable Policy modifiedBy;
  final int importance;
  final int shift;

  private PublishedImportance(
      int importance, int shift, @Nullable Policy importanceFrom, @Nullable Policy modifiedBy) {
    this.importance = importance;
    this.shift = shift;
    this.importanceFrom = importanceFrom;
    this.modifiedBy = modifiedBy;
  }

  static PublishedImportance of(
      int importance, @Nullable Policy importanceFrom, @Nullable Policy modifier) {
    int shift = modifier == null ? 0 : requireNonNull(modifier.modifiers).match;
    return importanceFrom == null && shift == 0
        ? NOTHING
        : new PublishedImportance(
            importanceFrom == null ? NO_IMPORTANCE : importance,
            shift,
            importanceFrom,
            shift == 0 ? null : modifier);
  }

  /** Undoes {@link #code}. An unknown code carries nothing. */
  static PublishedImportance fromCode(int code) {
    return code > 0 && code < BY_CODE.length ? BY_CODE[code] : NOTHING;
  }

  /**
   * Encodes this as a number under 64 to store with the message, or 0 for nothing. Codes that are
   * already stored must stay readable.
   */
  public int code() {
    return (importance + 1) * SHIFTS + Math.floorMod(shift, SHIFTS);
  }

  boolean hasImportance() {
    return importance != NO_IMPORTANCE;
  }

  /** The importance at dispatch of a message that would otherwise have the given one. */
  int appliedTo(int own) {
    return shift(
        hasImportance() ? importance : own,
        shift,
        modifiedBy == null ? Importance.HIGHEST : modifiedBy.maxImportance);
  }

  boolean isSameAs(PublishedImportance other) {
    return code() == other.code()
        && importanceFrom == other.importanceFrom
        && modifiedBy == other.modifiedBy;
  }

  static int shift(int importance, int by, int ceiling) {
    return by > 0 && importance >= ceiling ? importance : Math.max(0, importance + by);
  }
}
