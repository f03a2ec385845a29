package sluice.spi.message;

import org.jspecify.annotations.Nullable;

/** The headers and properties of a message, as a selector reads them. */
public interface Fields {
  /** A header (by its JMS name) or property: a String, Number or Boolean, or null if absent. */
  @Nullable Object field(String name);
}
