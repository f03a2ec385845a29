package sluice.it.differential.setups;

/**
 * A message that a consumer has taken for good.
 *
 * @param consumer its index among its target's consumers
 * @param contents as {@code Contents} describes them
 */
record Receipt(int consumer, int number, String contents) {
  /** The same without the stored age, which shows if the hook that hides it has a fault. */
  Receipt withoutStoredAge() {
    return new Receipt(consumer, number, contents.replaceAll("__AMQ_CID_SLUICE_AGE=\\w+, ", ""));
  }

  @Override
  public String toString() {
    return number + (consumer == 0 ? "" : "@" + consumer);
  }
}
