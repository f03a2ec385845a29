package sluice.it.differential;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.nio.charset.StandardCharsets;
import java.util.Enumeration;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.regex.Pattern;
import sluice.it.differential.Letter.Body;

/** Turns a letter into a message, and both into a text that is equal if nothing was changed. */
public final class Contents {
  private static final Pattern PROVIDERS_OWN =
      Pattern.compile(
          "JMS.*|_.*|AMQ_.*|scheduledJobId|originalExpiration|dlqDeliveryFailureCause"
              + "|NATIVE_MESSAGE_ID|x-opt-amq-.*");

  private Contents() {}

  public static Message write(Session session, long seed, Letter letter) throws JMSException {
    String text = text(seed, letter);
    Message message =
        switch (letter.body()) {
          case NONE -> session.createMessage();
          case TEXT -> session.createTextMessage(text);
          case OBJECT -> session.createObjectMessage(text);
          case BYTES -> {
            BytesMessage bytes = session.createBytesMessage();
            bytes.writeBytes(bytesOf(text));
            yield bytes;
          }
          case MAP -> {
            MapMessage map = session.createMapMessage();
            map.setBytes("text", bytesOf(text));
            yield map;
          }
          case STREAM -> {
            StreamMessage stream = session.createStreamMessage();
            stream.writeObject(bytesOf(text));
            yield stream;
          }
        };
    message.setJMSCorrelationID("p" + seed);
    for (Map.Entry<String, Object> property : properties(letter).entrySet()) {
      message.setObjectProperty(property.getKey(), property.getValue());
    }
    return message;
  }

  public static int numberOf(Message message) throws JMSException {
    return message.getIntProperty("number");
  }

  public static String of(long seed, Letter letter) {
    return describe(
        letter.body(),
        text(seed, letter),
        "p" + seed,
        letter.persistent(),
        letter.priority(),
        letter.lifeMillis() != 0,
        properties(letter));
  }

  public static String of(Message message) throws JMSException {
    Body body = Body.NONE;
    String text = "";
    if (message instanceof TextMessage plain) {
      body = Body.TEXT;
      text = plain.getText();
    } else if (message instanceof ObjectMessage object) {
      body = Body.OBJECT;
      text = (String) object.getObject();
    } else if (message instanceof BytesMessage bytes) {
      body = Body.BYTES;
      bytes.reset();
      byte[] all = new byte[(int) bytes.getBodyLength()];
      bytes.readBytes(all);
      text = textOf(all);
    } else if (message instanceof MapMessage map) {
      body = Body.MAP;
      text = textOf(map.getBytes("text"));
    } else if (message instanceof StreamMessage stream) {
      body = Body.STREAM;
      stream.reset();
      text = textOf((byte[]) stream.readObject());
    }
    Map<String, Object> properties = new TreeMap<>();
    for (Enumeration<?> names = message.getPropertyNames(); names.hasMoreElements(); ) {
      String name = (String) names.nextElement();
      if (!PROVIDERS_OWN.matcher(name).matches()
          || name.toLowerCase(Locale.ROOT).contains("sluice")) {
        properties.put(name, message.getObjectProperty(name));
      }
    }
    if (message.getStringProperty("JMSXGroupID") != null) {
      properties.put("JMSXGroupID", message.getStringProperty("JMSXGroupID"));
    }
    return describe(
        body,
        text,
        message.getJMSCorrelationID(),
        message.getJMSDeliveryMode() == DeliveryMode.PERSISTENT,
        message.getJMSPriority(),
        message.getJMSExpiration() != 0,
        properties);
  }

  private static String describe(
      Body body,
      String text,
      String correlation,
      boolean persistent,
      int priority,
      boolean expires,
      Map<String, Object> properties) {
    return (body + " of " + text.length() + " hashing to " + text.hashCode() + ", " + correlation)
        + (persistent ? ", persistent" : "")
        + (expires ? ", expiring" : "")
        + (", priority " + priority + ", " + properties);
  }

  private static Map<String, Object> properties(Letter letter) {
    Map<String, Object> properties = new TreeMap<>();
    properties.put("number", letter.number());
    properties.put("grade", letter.grade());
    properties.put("tenant", letter.tenant());
    properties.put("colour", letter.red() ? "red" : "blue");
    if (letter.group() != null) {
      properties.put("JMSXGroupID", letter.group());
    }
    return properties;
  }

  private static String text(long seed, Letter letter) {
    byte[] bytes = new byte[letter.size()];
    new SplittableRandom(seed * 1009 + letter.number()).nextBytes(bytes);
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) ('0' + (bytes[i] & 63));
    }
    return textOf(bytes);
  }

  private static byte[] bytesOf(String text) {
    return text.getBytes(StandardCharsets.ISO_8859_1);
  }

  private static String textOf(byte[] bytes) {
    return new String(bytes, StandardCharsets.ISO_8859_1);
  }
}
