package sluice.enforcement.metrics;

import java.util.Locale;

/** What is counted for a policy. The keys are stored in logs, and name metrics. */
public enum CounterKind {
  SENT("Messages that producers sent."),
  SENT_BYTES("Bytes that producers sent."),
  DELIVERED("Messages that consumers were given."),
  DELIVERED_BYTES("Bytes that consumers were given."),
  DROPPED("Messages that the policy dropped."),
  SHAPED("Messages that the policy shaped."),
  UNSHAPED("Messages that the policy could not shape, and that went as they were."),
  REFUSED("Sends that the policy failed."),
  FIELD_MISSING("Bodies that had no value for a field, or did not parse."),
  WOULD_DELAY("Messages that would have waited, had the policy been enforced."),
  WOULD_DROP("Messages that the observed policy would have dropped."),
  WOULD_SHAPE("Messages that the observed policy would have shaped."),
  WOULD_REFUSE("Sends that the observed policy would have failed.");

  public final String key = name().toLowerCase(Locale.ROOT).replace('_', '-');
  public final String meaning;

  CounterKind(String meaning) {
    this.meaning = meaning;
  }
}
