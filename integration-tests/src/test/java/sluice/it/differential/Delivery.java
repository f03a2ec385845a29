package sluice.it.differential;

import sluice.it.differential.Program.Ending;

/**
 * A message as one consumer or browser got it.
 *
 * @param early whether it came before its scheduled time
 * @param stale whether it had expired before its consumer was created
 * @param ending what the consumer then did with it
 */
record Delivery(
    int reader,
    int stint,
    int number,
    String contents,
    boolean redelivered,
    boolean early,
    boolean stale,
    Ending ending) {

  boolean kept() {
    return ending == Ending.KEEP;
  }

  boolean sharesConsumerWith(Delivery other) {
    return reader == other.reader && stint == other.stint;
  }

  Delivery endedBy(Ending actual) {
    return new Delivery(reader, stint, number, contents, redelivered, early, stale, actual);
  }

  @Override
  public String toString() {
    return "%d.%d:#%d%s%s"
        .formatted(
            reader,
            stint,
            number,
            redelivered ? "r" : "",
            kept() ? "" : ending == Ending.GIVE_BACK ? "(back)" : "(left)");
  }
}
