package sluice.policy.model;

/**
 * A policy's {@code modifiers}: they shift a published message's importance by one level up or
 * down, for storing it ({@code archive}) or for dispatching it ({@code match}).
 */
public final class ImportanceShift {
  public final int archive;
  public final int match;

  public ImportanceShift(int archive, int match) {
    this.archive = archive;
    this.match = match;
  }

  @Override
  public String toString() {
    return "archive " + archive + ", match " + match;
  }
}
