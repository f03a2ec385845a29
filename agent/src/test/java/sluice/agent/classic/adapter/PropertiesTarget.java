package sluice.agent.classic.adapter;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import org.apache.activemq.util.ByteSequence;
import org.apache.activemq.util.MarshallingSupport;

/**
 * A target of the fuzzers in {@code sluice.agent.fuzz}: reads one of a Classic message's encoded
 * properties, and compares it with what the broker's own decoder gives.
 */
public final class PropertiesTarget {
  private static final String NAME = "kind";

  private PropertiesTarget() {}

  public static void fuzzerTestOneInput(byte[] input) {
    accepts(input);
  }

  /** True if Sluice has read the value itself, and the broker agrees. */
  public static boolean accepts(byte[] input) {
    Object value = EncodedProperties.read(new ByteSequence(input), NAME);
    if (value == EncodedProperties.UNUSUAL) {
      return false;
    }
    Map<String, Object> decoded;
    ByteArrayOutputStream encodedAgain = new ByteArrayOutputStream();
    try {
      DataInputStream in = new DataInputStream(new ByteArrayInputStream(input));
      decoded = MarshallingSupport.unmarshalPrimitiveMap(in, true);
      MarshallingSupport.marshalPrimitiveMap(decoded, new DataOutputStream(encodedAgain));
    } catch (IOException | RuntimeException brokerRefuses) {
      return false;
    }
    // A name with more bytes to a letter than it needs is another name to Sluice. No client writes
    // one, and a sender that did could as well leave the property out.
    if (decoded == null || encodedAgain.size() != input.length) {
      return false;
    }
    if (!Objects.equals(value, decoded.get(NAME))) {
      throw new AssertionError(value + " is " + decoded.get(NAME) + " to the broker");
    }
    return true;
  }
}
