package sluice.shaping;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A hash of a shaped body and of the definition of the shapers that produced it. It shows a later
 * hop that the body is their result, which a property that merely names them does not.
 */
final class Fingerprint {
  private static final int BYTES = 16;

  private Fingerprint() {}

  static String of(String definition, @Nullable Object body) throws NoSuchAlgorithmException {
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    add(digest, definition);
    add(digest, body);
    return Base64.getUrlEncoder()
        .withoutPadding()
        .encodeToString(Arrays.copyOf(digest.digest(), BYTES));
  }

  private static void add(MessageDigest digest, @Nullable Object value) {
    if (value instanceof Map) {
      // Brokers do not keep the order of a map's entries.
      Map<String, @Nullable Object> sorted = new TreeMap<>();
      ((Map<?, ?>) value).forEach((name, entry) -> sorted.put(String.valueOf(name), entry));
      sorted.forEach(
          (name, entry) -> {
            add(digest, name);
            add(digest, entry);
          });
      return;
    }
    byte[] bytes = value instanceof byte[] ? (byte[]) value : String.valueOf(value).getBytes(UTF_8);
    digest.update(ByteBuffer.allocate(Integer.BYTES).putInt(bytes.length).array());
    digest.update(bytes);
  }
}
