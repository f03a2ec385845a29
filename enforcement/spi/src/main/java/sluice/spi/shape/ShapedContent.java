package sluice.spi.shape;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a {@link ShapingRule} has made of a message's body and properties. */
public final class ShapedContent {
  /** A {@code byte[]}, a {@code String}, a map of names to values, or null. */
  public final @Nullable Object body;

  /** The properties to send, with the mark that names the rule. */
  public final Map<String, Object> properties;

  /** Whether the shapers changed anything. If not, only compression is worth a copy. */
  public final boolean changed;

  public final boolean bodyChanged;

  public ShapedContent(
      @Nullable Object body, Map<String, Object> properties, boolean changed, boolean bodyChanged) {
    this.body = body;
    this.properties = properties;
    this.changed = changed;
    this.bodyChanged = bodyChanged;
  }
}
