package sluice.agent.classic.adapter;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.util.ByteSequence;
import org.apache.activemq.util.MarshallingSupport;
import org.junit.jupiter.api.Test;

class EncodedPropertiesTest {
  private static final List<String> NAMES = List.of("a", "b", "ab", "kind", "größe", "");
  private static final List<Object> PLAIN =
      Arrays.asList(
          null,
          true,
          false,
          (byte) -3,
          (short) -300,
          -70_000,
          Long.MIN_VALUE,
          -1.5f,
          2e300,
          "",
          "Aa",
          "BB",
          "x".repeat(300));
  private static final List<Object> ODD =
      List.of(
          'c',
          "é\0\uD83D\uDE00",
          "y".repeat(40_000),
          new byte[] {1, 2},
          List.of(1),
          Map.of("k", 1));

  private final Random random = new Random(9);

  /** With other bytes on both sides, as in a buffer from the network. */
  private static ByteSequence encode(Map<String, Object> properties) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bytes.write(7);
    MarshallingSupport.marshalPrimitiveMap(properties, new DataOutputStream(bytes));
    bytes.write(7);
    return new ByteSequence(bytes.toByteArray(), 1, bytes.size() - 2);
  }

  private Map<String, Object> someOf(List<Object> values) {
    Map<String, Object> properties = new HashMap<>();
    for (int left = random.nextInt(5); left > 0; left--) {
      properties.put(
          NAMES.get(random.nextInt(NAMES.size())), values.get(random.nextInt(values.size())));
    }
    return properties;
  }

  @Test
  void readsPlainValuesItself() throws IOException {
    for (int round = 0; round < 2000; round++) {
      Map<String, Object> properties = someOf(PLAIN);
      for (String name : List.of("a", "b", "ab", "kind")) {
        assertThat(EncodedProperties.read(encode(properties), name))
            .isEqualTo(properties.get(name));
      }
    }
  }

  @Test
  void everyValueIsAsTheBrokerReadsIt() throws IOException {
    List<Object> values = new ArrayList<>(PLAIN);
    values.addAll(ODD);
    for (int round = 0; round < 1000; round++) {
      ActiveMQMessage message = new ActiveMQMessage();
      message.setMarshalledProperties(encode(someOf(values)));
      for (String name : NAMES) {
        assertThat(MessageFields.property(message, name)).isEqualTo(message.getProperty(name));
      }
    }
  }

  @Test
  void aPropertySetInTheBrokerCounts() throws IOException {
    ActiveMQMessage message = new ActiveMQMessage();
    message.setMarshalledProperties(encode(Map.of("kind", "old")));
    assertThat(MessageFields.property(message, "kind")).isEqualTo("old");
    message.setProperty("kind", "new");
    assertThat(MessageFields.property(message, "kind")).isEqualTo("new");
  }

  @Test
  void bytesThatAreCutShortAreLeftToTheBroker() throws IOException {
    for (Object value : List.of("text", 7L, new byte[] {1, 2, 3})) {
      ByteSequence whole = encode(Map.of("a", 1, "b", value));
      for (int length = 0; length < whole.getLength(); length++) {
        byte[] cut = Arrays.copyOfRange(whole.getData(), 1, 1 + length);
        assertThat(EncodedProperties.read(new ByteSequence(cut), "a"))
            .isSameAs(EncodedProperties.UNUSUAL);
      }
    }
  }
}
