package sluice.spi.application;

import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.spi.shape.ShapedContent;
import sluice.spi.shape.ShapingRule;

/**
 * A message that an application is about to send, and that its adapter can copy.
 *
 * @param <C> the adapter's type for a copy
 */
public interface ShapeableSend<C> extends GatedMessage {
  /** Runs a rule's shapers on the core's threads, and waits for the result. */
  interface ContentShaper {
    /** Null if there is nothing to change or compress. */
    @Nullable ShapedContent shape(@Nullable Object body, Map<String, Object> properties)
        throws IOException;
  }

  /**
   * A copy with the shaper's result, compressed if the rule asks for that. Null if it would not
   * differ.
   */
  @Nullable C shapedCopy(ShapingRule rule, ContentShaper shaper) throws Exception;

  /**
   * A copy without the properties that the rule strips, or null if it has none. Leaves the body
   * unread.
   */
  @Nullable C strippedCopy(ShapingRule rule) throws Exception;
}
