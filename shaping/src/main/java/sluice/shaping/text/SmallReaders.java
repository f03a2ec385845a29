package sluice.shaping.text;

import static java.nio.charset.CodingErrorAction.REPLACE;

import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.nio.charset.Charset;

/**
 * Makes readers with a small buffer. One is made for each message, and clearing the 8 KB of an
 * {@code InputStreamReader} takes as long as finding a field.
 */
final class SmallReaders {
  private static final int BUFFER_BYTES = 256;

  private SmallReaders() {}

  static Reader of(InputStream bytes, Charset charset) {
    return Channels.newReader(
        channelOf(bytes),
        charset.newDecoder().onMalformedInput(REPLACE).onUnmappableCharacter(REPLACE),
        BUFFER_BYTES);
  }

  /** The JDK's channel for a stream would fail on a thread that has been interrupted. */
  private static ReadableByteChannel channelOf(InputStream bytes) {
    return new ReadableByteChannel() {
      @Override
      public int read(ByteBuffer into) throws IOException {
        int count =
            bytes.read(into.array(), into.arrayOffset() + into.position(), into.remaining());
        into.position(into.position() + Math.max(0, count));
        return count;
      }

      @Override
      public boolean isOpen() {
        return true;
      }

      @Override
      public void close() throws IOException {
        bytes.close();
      }
    };
  }
}
