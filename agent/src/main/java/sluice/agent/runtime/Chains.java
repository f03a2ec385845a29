package sluice.agent.runtime;

import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.ServiceConfigurationError;
import java.util.WeakHashMap;
import java.util.stream.Collectors;
import sluice.policy.model.Policy;
import sluice.policy.model.Shape;
import sluice.policy.model.Snapshot;
import sluice.policy.read.PolicyException;
import sluice.policy.text.Printable;
import sluice.shaping.Chain;
import sluice.shaping.Step;
import sluice.shaping.Strip;
import sluice.shaping.UserShapers;
import sluice.shaping.image.Picture;
import sluice.shaping.text.Fields;
import sluice.shaping.text.Stylesheet;

/**
 * Builds the chains that a policy file names. No shaper's code is loaded for a file that has none.
 */
public final class Chains {
  /** How many chains may run at once. */
  public static final int THREADS =
      Math.max(2, Math.min(4, Runtime.getRuntime().availableProcessors() / 2));

  /**
   * At up to 16 bytes a pixel while it is scaled, all threads together use a quarter of the heap.
   */
  private static final long MOST_DECODED_PIXELS =
      Runtime.getRuntime().maxMemory() / 4 / 16 / THREADS;

  /** A policy is equal only to itself. */
  private static final Map<Policy, List<Chain>> BUILT =
      Collections.synchronizedMap(new WeakHashMap<>());

  private Chains() {}

  /**
   * Builds them all, so that a bad stylesheet or jar is found before the file is in force.
   *
   * @throws PolicyException if one cannot be built
   */
  public static Snapshot prepare(Snapshot file) {
    IdentityHashMap<Shape, Step> shapers = new IdentityHashMap<>();
    Map<List<Shape>, Chain> chains = new HashMap<>();
    for (Policy policy : file.whole().policies) {
      if (policy.shape != null) {
        BUILT.put(
            policy,
            policy.shape.stream()
                .map(version -> chains.computeIfAbsent(version, shapes -> chain(shapes, shapers)))
                .collect(Collectors.toList()));
      }
    }
    return file;
  }

  /** Policies of one file that list the same shapers have the same chain. */
  public static Chain of(Policy policy, int version) {
    return Objects.requireNonNull(BUILT.get(policy)).get(version);
  }

  private static Chain chain(List<Shape> shapes, IdentityHashMap<Shape, Step> shapers) {
    return new Chain(
        shapes.stream().map(shape -> shape.name).collect(Collectors.toList()),
        shapes.stream()
            .filter(shape -> !(shape instanceof Shape.Packing))
            .map(shape -> shapers.computeIfAbsent(shape, Chains::build))
            .collect(Collectors.toList()),
        shapes.stream()
            .map(Chains::packingOf)
            .reduce(Chain.Packs.NOTHING, (one, other) -> one.compareTo(other) > 0 ? one : other));
  }

  private static Chain.Packs packingOf(Shape shape) {
    if (!(shape instanceof Shape.Packing)) {
      return Chain.Packs.NOTHING;
    }
    return ((Shape.Packing) shape).all ? Chain.Packs.ALL : Chain.Packs.ALL_BUT_OPENWIRE_BYTES;
  }

  /** Whether the chain compresses such a message. Says once why bytes are left out. */
  public static boolean packs(Chain chain, boolean openWireBytes) {
    if (chain.packs(false) && !chain.packs(openWireBytes)) {
      Log.once(
          "openwire bytes",
          "'compress: true' leaves bytes messages for OpenWire clients alone, since getBody() in Classic 6 would return them still compressed; if all use readBytes(), write 'compress: all'");
    }
    return chain.packs(openWireBytes);
  }

  private static Step build(Shape shape) {
    try {
      return shape.entry == null ? forBody(shape) : forBody(shape).inEntry(shape.entry);
    } catch (Exception | LinkageError | ServiceConfigurationError failure) {
      throw new PolicyException(
          shape.place,
          "the shaper "
              + Printable.quoted(shape.name)
              + " cannot be used: "
              + Log.reasonOf(failure));
    }
  }

  private static Step forBody(Shape shape) throws Exception {
    if (shape instanceof Shape.Image) {
      Shape.Image image = (Shape.Image) shape;
      Picture picture =
          new Picture(image.width, image.height, image.crops, image.quality, MOST_DECODED_PIXELS);
      return image.crops
          ? Step.filtering(picture, "crop " + image.width + "x" + image.height)
          : Step.shrinking(picture);
    }
    if (shape instanceof Shape.Xslt) {
      String stylesheet = ((Shape.Xslt) shape).stylesheet;
      // Copies of one file may differ in their line ends.
      return Step.rewriting(new Stylesheet(stylesheet), stylesheet.replace("\r", "").trim());
    }
    if (shape instanceof Shape.Filter) {
      Shape.Filter filter = (Shape.Filter) shape;
      return Step.filtering(
          new Fields(filter.keeps, filter.paths),
          (filter.keeps ? "keep " : "drop ") + filter.paths);
    }
    if (shape instanceof Shape.Stripping) {
      List<String> properties = ((Shape.Stripping) shape).properties;
      return properties.isEmpty()
          ? Step.filtering(Strip.body(), "strip")
          : Step.stripping(properties);
    }
    Shape.Custom custom = (Shape.Custom) shape;
    return UserShapers.load(custom.jar, custom.use, custom.options);
  }
}
