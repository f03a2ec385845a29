package sluice.policy.parser;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.ErrorReportConfiguration;
import com.fasterxml.jackson.core.io.ContentReference;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.json.ByteSourceJsonBootstrapper;
import com.fasterxml.jackson.core.util.BufferRecycler;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** The result of reading a file once: its bytes, or the reason why it could not be read. */
public final class FileContent {
  public static final int MAX_BYTES = 2 * 1024 * 1024;

  /** The size limit for a policy file and all the files that it names, together. */
  public static final int MAX_BYTES_IN_ALL = 4 * MAX_BYTES;

  private final byte[] bytes;
  private final @Nullable String failure;

  private FileContent(byte[] bytes, @Nullable String failure) {
    this.bytes = bytes;
    this.failure = failure;
  }

  public static FileContent of(byte[] bytes) {
    return bytes.length > MAX_BYTES
        ? failed("the file is larger than 2 MiB")
        : new FileContent(bytes, null);
  }

  public static FileContent read(Path file) {
    // Opening a pipe or device could block for ever.
    if (!Files.isRegularFile(file) && Files.exists(file)) {
      return failed("this is not a regular file");
    }
    try (InputStream in = Files.newInputStream(file)) {
      ByteArrayOutputStream all = new ByteArrayOutputStream();
      byte[] chunk = new byte[4096];
      for (int n = in.read(chunk); n >= 0 && all.size() <= MAX_BYTES; n = in.read(chunk)) {
        all.write(chunk, 0, n);
      }
      return of(all.toByteArray());
    } catch (NoSuchFileException e) {
      return failed("no such file");
    } catch (AccessDeniedException e) {
      return failed("no permission to read the file");
    } catch (IOException e) {
      return failed("cannot read the file: " + e.getMessage());
    }
  }

  private static FileContent failed(String why) {
    return new FileContent(new byte[0], why);
  }

  public int size() {
    return bytes.length;
  }

  /** The same for the same text, whatever its encoding and line endings. */
  public long checksum() {
    CRC32 sum = new CRC32();
    sum.update(text().getBytes(UTF_8));
    return sum.getValue();
  }

  @Nullable String failure() {
    return failure;
  }

  /** The text, in the Unicode encoding that its first bytes show. Bad bytes become U+FFFD. */
  String text() {
    String text = new String(bytes, encoding());
    return (text.startsWith("\uFEFF") ? text.substring(1) : text)
        .replace("\r\n", "\n")
        .replace('\r', '\n');
  }

  /**
   * YAML tells its encodings apart as JSON does. SnakeYAML's own reader knows only some of them.
   */
  private Charset encoding() {
    // Only UTF-8 starts with two ASCII bytes. Loading Jackson would slow every start of the host.
    if (bytes.length >= 2 && bytes[0] > 0 && bytes[1] > 0) {
      return UTF_8;
    }
    try (IOContext context =
        new IOContext(
            null,
            null,
            ErrorReportConfiguration.defaults(),
            new BufferRecycler(),
            ContentReference.unknown(),
            false)) {
      return Charset.forName(
          new ByteSourceJsonBootstrapper(context, bytes, 0, bytes.length)
              .detectEncoding()
              .getJavaName());
    } catch (IOException notUnicode) {
      return UTF_8; // The parser then names the line of the first zero byte.
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof FileContent
        && Arrays.equals(bytes, ((FileContent) other).bytes)
        && Objects.equals(failure, ((FileContent) other).failure);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(bytes);
  }
}
