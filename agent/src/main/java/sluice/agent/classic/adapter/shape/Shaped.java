package sluice.agent.classic.adapter.shape;

import java.io.IOException;
import java.lang.invoke.MethodHandle;
import org.apache.activemq.command.Message;
import org.apache.activemq.util.ByteSequence;
import sluice.agent.runtime.Members;
import sluice.agent.shape.Version;

/** A body and properties, encoded, that can stand in for those of a message. */
public final class Shaped implements Version {
  private static final MethodHandle COPY_INTO =
      Members.handle(Message.class, "copy", Message.class);

  private final Message template;

  Shaped(Message template) throws IOException {
    template.beforeMarshall(null);
    this.template = template;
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
    return copy;
  }
}
