package sluice.spi.shape;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The shapers that one policy applies to a message, in order. Immutable. */
public interface ShapingRule {
  /**
   * The property that names the rule that could not be applied, on a message that is sent without
   * its body.
   */
  String WITHHELD = "SluiceWithheld";

  String name();

  /**
   * Runs the shapers.
   *
   * @param body as {@link ShapedContent#body}; may be left null unless the rule {@link #readsBody}
   */
  ShapedContent apply(@Nullable Object body, Map<String, Object> properties) throws Exception;

  /**
   * Whether the result is to be compressed, in the provider's format. Classic 6 clients do not
   * decompress in {@code getBody(byte[].class)}, so bytes messages for OpenWire are a separate
   * case.
   */
  boolean compresses(boolean openWireBytes);

  /** Whether it has to read the message, rather than only compress it or leave it alone. */
  boolean rewrites();

  boolean readsBody();

  /** Whether it removes content, so that the original must not be sent when it fails. */
  boolean removes();

  /** Whether a body that it could not shape must be withheld. */
  boolean removesFromBody();

  /** Whether one of its shapers strips the property by name. */
  boolean strips(String property);

  /** Whether the property must be left out of a message that it could not shape. */
  boolean mayRemove(String property);
}
