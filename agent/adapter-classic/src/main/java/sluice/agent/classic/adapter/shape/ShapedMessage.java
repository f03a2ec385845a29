package sluice.agent.classic.adapter.shape;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.util.Collections;
import java.util.Map;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.Message;
import org.apache.activemq.util.ByteSequence;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.shape.ShapedVersion;
import sluice.spi.shape.ShapingRule;

/** The encoded body and properties that are sent in place of a message's own after shaping. */
public final class ShapedMessage implements ShapedVersion {
  private static final MethodHandle COPY_INTO =
      RequiredMembers.handle(Message.class, "copy", Message.class);

  static final String USER = "JMSXUserID";
  static final String GROUP = "JMSXGroupID";

  private final Message template;
  private final ShapingRule rule;

  /**
   * Keeps {@code template}, a private message with the body to send, and replaces its properties.
   */
  ShapedMessage(Message template, Map<String, Object> properties, ShapingRule rule)
      throws IOException {
    try {
      template.clearProperties();
    } catch (Exception e) {
      throw new IOException(e);
    }
    for (Map.Entry<String, Object> property : properties.entrySet()) {
      template.setProperty(property.getKey(), property.getValue());
    }
    template.beforeMarshall(null);
    this.template = template;
    this.rule = rule;
  }

  /** A version with headers only, for when not even the message's properties could be read. */
  static ShapedMessage empty(ShapingRule rule) throws IOException {
    return new ShapedMessage(
        new ActiveMQMessage(), Collections.singletonMap(ShapingRule.WITHHELD, rule.name()), rule);
  }

  /**
   * The message to dispatch in the original's place. If a rule removes content and not even the
   * headers can be copied, this throws, and the dispatch fails.
   */
  public Message substituteFor(Message original) throws IOException {
    try {
      return withHeadersOf(original);
    } catch (RuntimeException | Error fault) {
      LOG.fault("sending a shaped message", fault);
      return rule.removes() ? empty(rule).withHeadersOf(original) : original;
    }
  }

  @Override
  public long bytes() {
    return template.getSize();
  }

  /** A new message with the original's headers. */
  public Message withHeadersOf(Message original) {
    Message copy = template.copy();
    ByteSequence content = copy.getContent();
    ByteSequence properties = copy.getMarshalledProperties();
    try {
      COPY_INTO.invokeExact(original, copy);
      copy.clearProperties();
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
    copy.setMarshalledProperties(properties);
    copy.setContent(content);
    copy.setCompressed(template.isCompressed());
    copy.setMemoryUsage(null);
    if (rule.strips(USER)) {
      copy.setUserID(null);
    }
    if (rule.strips(GROUP)) {
      copy.setGroupID(null);
    }
    return copy;
  }
}
