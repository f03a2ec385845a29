package sluice.agent.telemetry.diagnosis.recording;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.FieldPath;
import sluice.shaping.text.FieldLister;
import sluice.spi.message.BodyField;
import sluice.spi.message.MessageView;

/** A header, property or body field by which a policy could tell messages apart. Immutable. */
public final class MessageKey {
  public static final MessageKey GROUP = new MessageKey("JMSXGroupID", null);

  private static final List<String> HEADERS = Arrays.asList("JMSType", "JMSPriority", GROUP.name);

  /** What a selector can name, but for its own words and the properties of providers. */
  private static final Pattern PROPERTY =
      Pattern.compile(
          "(?!JMS|(?i:null|true|false|not|and|or|between|like|in|is|escape)$)[A-Za-z]\\w{0,63}");

  private static final Pattern STEP = Pattern.compile("@?[A-Za-z_][\\w-]{0,39}");
  private static final int MOST_STEPS = 5;
  private static final int MOST_PROPERTIES = 32;
  private static final int LONGEST_VALUE = 100;

  /** A larger body is not opened, since the broker may have to copy or convert it. */
  private static final int LARGEST_BODY = 64 * 1024;

  private static final int BYTES_READ = 8192;

  /** The name that a policy gives it. */
  public final String name;

  /** Null unless it is in the body. */
  public final @Nullable FieldPath path;

  private MessageKey(String name, @Nullable FieldPath path) {
    this.name = name;
    this.path = path;
  }

  /** Reads a message's keys, with their values. Long texts are left out. */
  static Map<MessageKey, Object> of(MessageView message) {
    Map<MessageKey, Object> values = new HashMap<>();
    Stream.concat(
            HEADERS.stream(),
            message.propertyNames().stream()
                .filter(name -> PROPERTY.matcher(name).matches())
                .limit(MOST_PROPERTIES))
        .forEach(name -> put(values, new MessageKey(name, null), message.field(name)));
    if (message.bodyBytes() <= LARGEST_BODY) {
      readBody(message, values);
    }
    return values;
  }

  private static void readBody(MessageView message, Map<MessageKey, Object> values) {
    try {
      BodyField.Body body = message.openBody();
      if (body != null) {
        byte[] start = startOf(body.bytes);
        Map<List<String>, Object> json = FieldLister.inJson(start, body.charset);
        json.forEach((steps, value) -> putField(values, new FieldPath(false, steps), value));
        // Setting up an XML parser is slow, so it gets only what could begin with a tag.
        if (json.isEmpty()
            && new String(start, 0, Math.min(16, start.length), UTF_8).contains("<")) {
          FieldLister.inXml(start, body.charset)
              .forEach((steps, value) -> putField(values, new FieldPath(true, steps), value));
        }
      }
    } catch (Exception unreadable) {
      // It has no fields. The reason is not logged, since it could quote the body.
    }
  }

  private static byte[] startOf(InputStream body) throws IOException {
    try (InputStream bytes = body) {
      byte[] start = new byte[BYTES_READ];
      int length = 0;
      for (int count;
          length < start.length
              && (count = bytes.read(start, length, start.length - length)) > 0; ) {
        length += count;
      }
      return Arrays.copyOf(start, length);
    }
  }

  /** A field hides a property of the same name, so its name gets a prefix. */
  private static void putField(Map<MessageKey, Object> values, FieldPath path, Object value) {
    if (path.steps.size() <= MOST_STEPS
        && path.steps.stream().allMatch(step -> STEP.matcher(step).matches())) {
      String name = (path.isXml ? "xml_" : "json_") + String.join("_", path.steps);
      put(values, new MessageKey(name.replace("@", "").replace('-', '_'), path), value);
    }
  }

  private static void put(Map<MessageKey, Object> values, MessageKey key, @Nullable Object value) {
    if (value instanceof Number
        || value instanceof Boolean
        || (value instanceof String && ((String) value).length() <= LONGEST_VALUE)) {
      values.put(key, value);
    }
  }

  /** Its path as the policy file writes it; empty for a header or property. */
  public String pathText() {
    return path == null ? "" : String.join(path.isXml ? "/" : ".", path.steps);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof MessageKey
        && name.equals(((MessageKey) other).name)
        && pathText().equals(((MessageKey) other).pathText());
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public String toString() {
    return path != null
        ? "the body field " + pathText()
        : (name.startsWith("JMS") ? "the header " : "the property ") + name;
  }
}
