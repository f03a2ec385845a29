package sluice.testkit;

import java.util.LinkedHashMap;
import java.util.Map;

/** A text message that a test sends or receives. */
public final class MessageContent {
  public final String text;
  public final Map<String, String> properties = new LinkedHashMap<>();

  /** 0 if it never expires. */
  public long timeToLiveMillis;

  public MessageContent(String text) {
    this.text = text;
  }

  public MessageContent with(String property, String value) {
    properties.put(property, value);
    return this;
  }

  public MessageContent expiringAfter(long millis) {
    timeToLiveMillis = millis;
    return this;
  }
}
