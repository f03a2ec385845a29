package sluice.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Message;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import org.apache.activemq.artemis.api.jms.management.JMSManagementHelper;

/** What an operator does to a running Artemis, through its management address. */
public final class ArtemisConsole {
  private ArtemisConsole() {}

  /** Takes a CORE session, and further members of the queue's JSON form. */
  public static void updateQueue(Session session, String queue, String settings) throws Exception {
    call(session, "broker", "updateQueue", "{\"name\": \"%s\", %s}".formatted(queue, settings));
  }

  public static Object call(Session session, String resource, String operation, Object... arguments)
      throws Exception {
    Message request = session.createMessage();
    JMSManagementHelper.putOperationInvocation(request, resource, operation, arguments);
    TemporaryQueue replies = session.createTemporaryQueue();
    request.setJMSReplyTo(replies);
    session.createProducer(session.createQueue("activemq.management")).send(request);
    Message reply = Traffic.next(session.createConsumer(replies));
    assertThat(JMSManagementHelper.hasOperationSucceeded(reply))
        .as("%s", JMSManagementHelper.getResult(reply))
        .isTrue();
    return JMSManagementHelper.getResult(reply);
  }
}
