package sluice.shaping;

import java.util.Collections;
import java.util.List;
import sluice.shaping.spi.Shaper;

/**
 * One shaper in a sequence of shapers, with whether it removes content that consumers must never
 * receive. Immutable.
 */
public final class ChainStep {
  /** What a shaper does to a message. */
  enum Effect {
    /** Only saves bytes, so the message may go without it. */
    SHRINKS,
    STRIPS_PROPERTIES,
    /** Removes parts of the body. A second run finds nothing more to remove. */
    FILTERS_BODY,
    /** Makes a new body from parts of the old one. A second run could spoil that. */
    REWRITES_BODY,
    /** A user's shaper, which may rewrite the body and remove any property. */
    REWRITES_ANYTHING
  }

  final Shaper shaper;
  final Effect effect;
  final List<String> strippedProperties;

  /** The shaper's configuration as text, which distinguishes it from others of the same name. */
  final String definition;

  private ChainStep(
      Shaper shaper, Effect effect, List<String> strippedProperties, String definition) {
    this.shaper = shaper;
    this.effect = effect;
    this.strippedProperties = strippedProperties;
    this.definition = definition;
  }

  public static ChainStep shrinking(Shaper shaper) {
    return new ChainStep(shaper, Effect.SHRINKS, Collections.emptyList(), "");
  }

  public static ChainStep stripping(List<String> properties) {
    return new ChainStep(
        StripShapers.properties(properties),
        Effect.STRIPS_PROPERTIES,
        properties,
        properties.toString());
  }

  /** For a shaper that removes parts of the body, and does no harm when it runs twice. */
  public static ChainStep filtering(Shaper shaper, String definition) {
    return new ChainStep(shaper, Effect.FILTERS_BODY, Collections.emptyList(), definition);
  }

  /** For a shaper that removes parts of the body, and must not run on its own result. */
  public static ChainStep rewriting(Shaper shaper, String definition) {
    return new ChainStep(shaper, Effect.REWRITES_BODY, Collections.emptyList(), definition);
  }

  static ChainStep rewritingAnything(Shaper shaper, String definition) {
    return new ChainStep(shaper, Effect.REWRITES_ANYTHING, Collections.emptyList(), definition);
  }

  /**
   * Returns this step applied to one entry of a map body. A map without that entry has nothing to
   * remove.
   */
  public ChainStep inEntry(String entry) {
    if (effect == Effect.STRIPS_PROPERTIES) {
      return this;
    }
    Shaper inEntry = new MapEntryShaper(entry, shaper);
    boolean mayBeAbsent = effect == Effect.FILTERS_BODY || effect == Effect.REWRITES_BODY;
    return new ChainStep(
        payload ->
            mayBeAbsent && MapEntryShaper.lacks(payload, entry) ? payload : inEntry.shape(payload),
        effect,
        strippedProperties,
        entry + " " + definition);
  }

  boolean removesFromBody() {
    return effect != Effect.SHRINKS && effect != Effect.STRIPS_PROPERTIES;
  }

  boolean isRepeatable() {
    return effect == Effect.STRIPS_PROPERTIES || effect == Effect.FILTERS_BODY;
  }
}
