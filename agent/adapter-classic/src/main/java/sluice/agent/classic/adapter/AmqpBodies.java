package sluice.agent.classic.adapter;

import java.io.IOException;
import org.apache.activemq.command.Message;
import org.apache.activemq.util.ByteSequence;
import sluice.spi.shape.Bodies;

/**
 * Reads a message that an AMQP connector has stored in its wire form. The broker's AMQP module is
 * optional, so it is reached by name.
 */
public final class AmqpBodies {
  private static final String PACKAGE = "org.apache.activemq.transport.amqp.message.";
  private static final String NATIVE = "JMS_AMQP_NATIVE";

  private AmqpBodies() {}

  public static boolean isEncoded(Message message) throws IOException {
    return Boolean.TRUE.equals(message.getProperty(NATIVE));
  }

  /** Whether the property tells the connector how to send the body. */
  public static boolean describesBody(String property) {
    return property.equals(NATIVE) || property.equals("JMS_AMQP_ORIGINAL_ENCODING");
  }

  /** The message as a connector with {@code transport.transformer=jms} would have stored it. */
  public static Message decode(Message encoded) throws IOException, ReflectiveOperationException {
    ByteSequence content = encoded.getContent();
    Bodies.checkLength(content.length);
    ClassLoader broker = Message.class.getClassLoader();
    Class<?> form = Class.forName(PACKAGE + "EncodedMessage", true, broker);
    Class<?> transformer = Class.forName(PACKAGE + "JMSMappingInboundTransformer", true, broker);
    Object wire =
        form.getConstructor(long.class, byte[].class, int.class, int.class)
            .newInstance(0L, content.data, content.offset, content.length);
    return (Message)
        transformer
            .getMethod("transform", form)
            .invoke(transformer.getConstructor().newInstance(), wire);
  }
}
