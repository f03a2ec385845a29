package sluice.policy.model;

/**
 * Shifts a publication's importance by one level up or down, for storing it or for dispatching it.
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
