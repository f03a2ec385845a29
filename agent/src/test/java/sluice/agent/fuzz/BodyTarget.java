package sluice.agent.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.xml.sax.SAXException;
import sluice.shaping.spi.Payload;
import sluice.shaping.text.FieldFilter;
import sluice.shaping.text.FieldFinder;
import sluice.shaping.text.FieldLister;

/**
 * Reads a message's body as JSON and as XML, as {@code fields} and {@code doctor} do, and filters
 * it with {@code keep} and {@code drop}.
 */
public final class BodyTarget {
  private static final List<String> PATH = List.of("order", "customer");
  private static final String DOTTED = String.join(".", PATH);

  private BodyTarget() {}

  public static void fuzzerTestOneInput(byte[] input) throws Exception {
    accepts(input);
  }

  /** True if the body has a value at {@link #PATH}. */
  static boolean accepts(byte[] input) throws Exception {
    boolean found = false;
    for (Charset charset : Arrays.asList(UTF_8, null)) {
      FieldLister.inJson(input, charset);
      FieldLister.inXml(input, charset);
      found |= inJson(input, charset) != null;
      found |= inXml(input, charset, PATH) != null;
      inXml(input, charset, List.of("order", "ship-to", "@region"));
    }
    byte[] dropped = filtered(false, input);
    if (dropped != null && namesIn(dropped).stream().anyMatch(BodyTarget::isAtPath)) {
      throw new AssertionError("drop has left its field");
    }
    byte[] kept = filtered(true, input);
    if (kept != null && !namesIn(kept).stream().allMatch(BodyTarget::isAtPath)) {
      throw new AssertionError("keep has left another field");
    }
    return found;
  }

  private static boolean isAtPath(String name) {
    return (name + ".").startsWith(DOTTED + ".");
  }

  private static Object inJson(byte[] body, Charset charset) {
    try {
      return FieldFinder.inJson(new ByteArrayInputStream(body), charset, PATH);
    } catch (IOException notJson) {
      return null;
    }
  }

  private static String inXml(byte[] body, Charset charset, List<String> path) throws Exception {
    try {
      return FieldFinder.inXml(new ByteArrayInputStream(body), charset, path);
    } catch (IOException | SAXException notXml) {
      return null;
    }
  }

  /** Null if the body is refused. What a filter gives, it must read and leave as it is. */
  private static byte[] filtered(boolean keeps, byte[] body) throws IOException {
    FieldFilter filter = new FieldFilter(keeps, List.of(DOTTED));
    Payload once;
    try {
      once = filter.shape(new Payload(body, Map.of()));
    } catch (IOException refusal) {
      return null;
    }
    if (filter.shape(once) != once) {
      throw new AssertionError("a second pass of the filter removes more");
    }
    return (byte[]) once.body();
  }

  private static List<String> namesIn(byte[] json) {
    return FieldLister.inJson(json, UTF_8).keySet().stream()
        .map(path -> String.join(".", path))
        .toList();
  }
}
