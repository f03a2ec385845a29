package sluice.spi.message;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * A value inside a message's body that the policy has given a name. An adapter gives it in place of
 * any property of that name. Two are equal if they find the same value.
 */
public interface BodyField {
  /** No more of a body than this is looked at, so an adapter need not load more. */
  int MOST_BYTES = 1 << 20;

  /** Opens a message's body. */
  interface Source {
    /** Null unless it is a text or bytes body. */
    @Nullable Body open() throws Exception;

    default boolean isInBroker() {
      return true;
    }
  }

  /** The start of a body, not compressed. */
  final class Body {
    public final InputStream bytes;

    /** That of a text; null for a bytes body, whose content says how it is encoded. */
    public final @Nullable Charset charset;

    public Body(InputStream bytes, @Nullable Charset charset) {
      this.bytes = bytes;
      this.charset = charset;
    }

    public static Body of(String text) {
      String start = text.substring(0, Math.min(text.length(), MOST_BYTES));
      return new Body(
          new ByteArrayInputStream(start.getBytes(StandardCharsets.UTF_8)), StandardCharsets.UTF_8);
    }
  }

  /**
   * Returns a String, Number or Boolean; or null, which is counted, if the body has no such value.
   */
  @Nullable Object read(Source source);
}
