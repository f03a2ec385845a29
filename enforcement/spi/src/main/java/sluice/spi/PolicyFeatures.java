package sluice.spi;

import org.jspecify.annotations.Nullable;
import sluice.spi.message.BodyField;

/**
 * Tells which features one version of the policy uses, so that an adapter does no work for the
 * others. Each version has another instance.
 */
public interface PolicyFeatures {
  /** Whether what passes is counted, as it is in every mode but {@code off}. */
  boolean measures();

  /** Whether any message could be held back from a consumer. */
  boolean gatesConsumers();

  /** Whether any rate applies to consumers. */
  boolean paces();

  /** Whether any rate applies to a broker's producers. */
  boolean pacesProducers();

  /** Whether any message could belong ahead of an earlier one. */
  boolean sorts();

  /** The field of that name; null if the name means a header or property. */
  @Nullable BodyField bodyField(String name);

  /** Whether any message could be dropped. */
  boolean drops();

  /** Whether arrivals in queues and subscriptions are of any interest. */
  boolean watchesQueues();

  /** Whether publications are of any interest. */
  boolean watchesProducers();

  /** Whether a waiting message must be able to name its {@link MessageView#producer}. */
  boolean needsProducers();

  /** Whether a message may be given an importance when it is published. */
  boolean ranksPublications();

  /** Whether a message's age can matter, so that it must travel with it between brokers. */
  boolean usesAges();

  /** Whether an application's send could be held back, changed or observed. */
  boolean gatesSends();

  /** Whether an application's browser could be held back. */
  boolean gatesBrowsers();

  /** Whether a message that an application has received could be held back or dropped. */
  boolean gatesHandlers();
}
