package sluice.it.differential.setups;

/**
 * A message that a consumer has taken for good.
 *
 * @param consumer its index among its target's consumers
 * @param contents as {@code Contents} describes them
 */
record Receipt(int consumer, int number, String contents) {
  @Override
  public String toString() {
    return number + (consumer == 0 ? "" : "@" + consumer);
  }
}
