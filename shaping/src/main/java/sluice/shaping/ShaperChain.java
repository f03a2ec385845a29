package sluice.shaping;

import java.io.InterruptedIOException;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.shaping.spi.Payload;
import sluice.shaping.spi.Shaper;

/**
 * A sequence of shapers that are applied in order, and to each message only once.
 *
 * <p>A chain that only shrinks trusts a message that is marked as already shaped. A chain that
 * removes content does not, since any producer can set that mark: it runs its filters again, and
 * runs a stylesheet or a user's shaper again unless the message carries the {@link Fingerprint} of
 * their result.
 */
public final class ShaperChain implements Shaper {
  /**
   * The property that lists the chains that have shaped a message, as in {@code centre+small;slim}.
   */
  public static final String MARK = "SluiceShaped";

  private static final String FINGERPRINT = "SluiceFingerprint";

  /**
   * Which bodies are compressed, in the provider's format, after the shapers have run. Classic 6
   * clients do not decompress in {@code getBody(byte[].class)}, so OpenWire bytes messages are a
   * separate case.
   */
  public enum Compression {
    NOTHING,
    ALL_BUT_OPENWIRE_BYTES,
    ALL
  }

  private final Compression compresses;

  private final String name;
  private final List<ChainStep> steps;
  private final Set<String> strippedProperties = new HashSet<>();
  private final boolean removes;
  private final String definition;

  public ShaperChain(List<String> names, List<ChainStep> steps, Compression compresses) {
    this.compresses = compresses;
    this.name = String.join("+", names);
    this.steps = new ArrayList<>(steps);
    steps.forEach(step -> strippedProperties.addAll(step.strippedProperties));
    removes = steps.stream().anyMatch(step -> step.effect != ChainStep.Effect.SHRINKS);
    definition = steps.stream().map(step -> step.definition).collect(Collectors.joining("\n"));
  }

  public String name() {
    return name;
  }

  public boolean compresses(boolean openWireBytes) {
    return compresses == Compression.ALL || (compresses != Compression.NOTHING && !openWireBytes);
  }

  /** Whether it has to read the payload, rather than only compress it or leave it alone. */
  public boolean rewrites() {
    return !steps.isEmpty();
  }

  public boolean readsBody() {
    return steps.stream().anyMatch(step -> step.effect != ChainStep.Effect.STRIPS_PROPERTIES);
  }

  /** Whether it removes content, so that the original must not be sent when it fails. */
  public boolean removes() {
    return removes;
  }

  /** Whether a body that it could not shape must be withheld. */
  public boolean removesFromBody() {
    return steps.stream().anyMatch(ChainStep::removesFromBody);
  }

  /** Whether one of its shapers strips the property by name. */
  public boolean strips(String property) {
    return strippedProperties.contains(property);
  }

  /** Whether the property must be left out of a message that it could not shape. */
  public boolean mayRemove(String property) {
    return strips(property)
        || steps.stream().anyMatch(step -> step.effect == ChainStep.Effect.REWRITES_ANYTHING);
  }

  /** Whether it has anything to do with a message that has this {@link #MARK}. */
  public boolean appliesTo(@Nullable Object mark) {
    return removes || ((compresses(false) || rewrites()) && !isNamedIn(mark));
  }

  private boolean isNamedIn(@Nullable Object mark) {
    return mark != null && (";" + mark + ";").contains(";" + name + ";");
  }

  @Override
  public Payload shape(Payload original) throws Exception {
    Object mark = original.properties().get(MARK);
    Predicate<ChainStep> due = isNamedIn(mark) ? stepsToRepeat(original) : step -> true;
    Payload payload = original;
    for (ChainStep step : steps) {
      payload = due.test(step) ? run(step, payload) : payload;
    }
    if (payload == original) {
      return original;
    }
    if (needsFingerprint() && payload.body() != original.body()) {
      payload = with(payload, FINGERPRINT, fingerprintOf(payload));
    }
    return withMark(payload, mark);
  }

  /** Selects the steps to run again on a message whose mark names this chain. */
  private Predicate<ChainStep> stepsToRepeat(Payload marked) throws NoSuchAlgorithmException {
    if (!needsFingerprint()) {
      return ChainStep::isRepeatable;
    }
    return fingerprintOf(marked).equals(marked.properties().get(FINGERPRINT))
        ? step -> step.effect == ChainStep.Effect.STRIPS_PROPERTIES
        : step -> true;
  }

  /** Also hashes the properties if the chain has a user's shaper that may remove any of them. */
  private String fingerprintOf(Payload payload) throws NoSuchAlgorithmException {
    Map<String, Object> removable = new TreeMap<>();
    if (steps.stream().anyMatch(step -> step.effect == ChainStep.Effect.REWRITES_ANYTHING)) {
      removable.putAll(payload.properties());
      removable.remove(MARK);
      removable.remove(FINGERPRINT);
    }
    return Fingerprint.of(definition + removable, payload.body());
  }

  private boolean needsFingerprint() {
    return steps.stream().anyMatch(step -> step.removesFromBody() && !step.isRepeatable());
  }

  private Payload run(ChainStep step, Payload payload) throws Exception {
    try {
      return Objects.requireNonNull(step.shaper.shape(payload), "a shaper returned null");
    } catch (InterruptedException | InterruptedIOException outOfTime) {
      throw outOfTime;
    } catch (Exception failure) {
      // A body is not withheld merely because it could not be shrunk, or was empty.
      boolean isHarmless =
          step.effect == ChainStep.Effect.SHRINKS
              ? removesFromBody()
              : step.effect != ChainStep.Effect.REWRITES_ANYTHING
                  && StripShapers.isEmpty(payload.body());
      if (!isHarmless) {
        throw failure;
      }
      return payload;
    }
  }

  /**
   * Returns the result of {@link #shape}, adding the mark if the payload is unchanged and is only
   * to be compressed.
   */
  public Payload marked(Payload original, Payload shaped) {
    return shaped != original ? shaped : withMark(original, original.properties().get(MARK));
  }

  private Payload withMark(Payload payload, @Nullable Object mark) {
    return with(payload, MARK, mark == null ? name : isNamedIn(mark) ? mark : mark + ";" + name);
  }

  private static Payload with(Payload payload, String property, Object value) {
    Map<String, Object> properties = new LinkedHashMap<>(payload.properties());
    properties.put(property, value);
    return payload.withProperties(properties);
  }
}
