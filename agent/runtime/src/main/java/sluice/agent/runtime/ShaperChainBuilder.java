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
import sluice.enforcement.shape.Shaping;
import sluice.enforcement.shape.ShapingExecutor;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.ShaperDefinition;
import sluice.policy.parser.PolicyException;
import sluice.shaping.ChainStep;
import sluice.shaping.ShaperChain;
import sluice.shaping.StripShapers;
import sluice.shaping.UserShaperLoader;
import sluice.shaping.image.ImageShaper;
import sluice.shaping.text.FieldFilter;
import sluice.shaping.text.XsltShaper;
import sluice.spi.host.Log;
import sluice.spi.host.Printable;

/**
 * Builds the chains of shapers that a policy file names. No shaper's code is loaded for a file that
 * has none.
 */
public final class ShaperChainBuilder implements Shaping.Chains {

  /**
   * At up to 16 bytes a pixel while it is scaled, all threads together use a quarter of the heap.
   */
  private static final long MOST_DECODED_PIXELS =
      Runtime.getRuntime().maxMemory() / 4 / 16 / ShapingExecutor.THREADS;

  /** Each policy's chains, one for each version. Policies are compared by identity. */
  private final Map<Policy, List<ShaperChain>> built =
      Collections.synchronizedMap(new WeakHashMap<>());

  /**
   * Builds all of the file's chains, so that a bad stylesheet or jar is found before the file is in
   * force.
   *
   * @throws PolicyException if one cannot be built
   */
  public PolicySnapshot prepare(PolicySnapshot file) {
    IdentityHashMap<ShaperDefinition, ChainStep> shapers = new IdentityHashMap<>();
    Map<List<ShaperDefinition>, ShaperChain> chains = new HashMap<>();
    for (Policy policy : file.withObserved().policies) {
      if (policy.shape != null) {
        built.put(
            policy,
            policy.shape.stream()
                .map(version -> chains.computeIfAbsent(version, shapes -> chain(shapes, shapers)))
                .collect(Collectors.toList()));
      }
    }
    return file;
  }

  /**
   * The chain for one version of a policy. Policies of one file that list the same shapers share a
   * chain.
   */
  @Override
  public ShaperChain of(Policy policy, int version) {
    return Objects.requireNonNull(built.get(policy)).get(version);
  }

  private static ShaperChain chain(
      List<ShaperDefinition> shapes, IdentityHashMap<ShaperDefinition, ChainStep> shapers) {
    return new ShaperChain(
        shapes.stream().map(shape -> shape.name).collect(Collectors.toList()),
        shapes.stream()
            .filter(shape -> !(shape instanceof ShaperDefinition.Compression))
            .map(shape -> shapers.computeIfAbsent(shape, ShaperChainBuilder::build))
            .collect(Collectors.toList()),
        shapes.stream()
            .map(ShaperChainBuilder::packingOf)
            .reduce(
                ShaperChain.Compression.NOTHING,
                (one, other) -> one.compareTo(other) > 0 ? one : other));
  }

  private static ShaperChain.Compression packingOf(ShaperDefinition shape) {
    if (!(shape instanceof ShaperDefinition.Compression)) {
      return ShaperChain.Compression.NOTHING;
    }
    return ((ShaperDefinition.Compression) shape).all
        ? ShaperChain.Compression.ALL
        : ShaperChain.Compression.ALL_BUT_OPENWIRE_BYTES;
  }

  private static ChainStep build(ShaperDefinition shape) {
    try {
      return shape.entry == null ? forBody(shape) : forBody(shape).inEntry(shape.entry);
    } catch (Exception | LinkageError | ServiceConfigurationError failure) {
      throw new PolicyException(
          shape.location,
          "the shaper "
              + Printable.quoted(shape.name)
              + " cannot be used: "
              + Log.reasonOf(failure));
    }
  }

  private static ChainStep forBody(ShaperDefinition shape) throws Exception {
    if (shape instanceof ShaperDefinition.Image) {
      ShaperDefinition.Image image = (ShaperDefinition.Image) shape;
      ImageShaper shaper =
          new ImageShaper(
              image.width, image.height, image.crops, image.quality, MOST_DECODED_PIXELS);
      return image.crops
          ? ChainStep.filtering(shaper, "crop " + image.width + "x" + image.height)
          : ChainStep.shrinking(shaper);
    }
    if (shape instanceof ShaperDefinition.Xslt) {
      String stylesheet = ((ShaperDefinition.Xslt) shape).stylesheet;
      // Copies of one file may differ in their line ends.
      return ChainStep.rewriting(new XsltShaper(stylesheet), stylesheet.replace("\r", "").trim());
    }
    if (shape instanceof ShaperDefinition.Filter) {
      ShaperDefinition.Filter filter = (ShaperDefinition.Filter) shape;
      return ChainStep.filtering(
          new FieldFilter(filter.keeps, filter.paths),
          (filter.keeps ? "keep " : "drop ") + filter.paths);
    }
    if (shape instanceof ShaperDefinition.Stripping) {
      List<String> properties = ((ShaperDefinition.Stripping) shape).properties;
      return properties.isEmpty()
          ? ChainStep.filtering(StripShapers.body(), "strip")
          : ChainStep.stripping(properties);
    }
    ShaperDefinition.Custom custom = (ShaperDefinition.Custom) shape;
    return UserShaperLoader.load(custom.jar, custom.use, custom.options);
  }
}
