package sluice.it.application;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.next;

import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQSession;
import org.apache.activemq.TransactionContext;
import org.apache.activemq.command.TransactionId;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Provider;

/**
 * A container's transaction, on a session that says it is not transacted. Classic's resource
 * adapter runs one in the same way, through the session's transaction context.
 */
class ManagedTransactionIT extends ApplicationTest {
  /** When the container enlists the session. */
  enum Enlisted {
    BEFORE_THE_SEND,
    DURING_THE_SEND
  }

  @ParameterizedTest
  @EnumSource
  void noAsyncSendSurvivesARollback(Enlisted enlisted) throws Exception {
    policy("policies: [{when: {queue: $.q}, async: true}]");
    ActiveMQConnection connection = (ActiveMQConnection) connect(Provider.CLASSIC.factory());
    ActiveMQSession session = (ActiveMQSession) session(connection);
    if (enlisted == Enlisted.DURING_THE_SEND) {
      session.setTransactionContext(new LazyContext(connection));
    } else {
      session.getTransactionContext().begin();
    }
    assertThat(session.getTransacted()).isFalse();
    MessageProducer producer = session.createProducer(queue(session, "q"));

    for (int i = 0; i < 20; i++) {
      producer.send(session.createTextMessage("rolled back"), NON_PERSISTENT, 4, 0);
    }
    session.getTransactionContext().rollback();
    connection.close();

    Session plain = session(Provider.CLASSIC);
    plain
        .createProducer(queue(plain, "q"))
        .send(plain.createTextMessage("last"), NON_PERSISTENT, 4, 0);
    assertThat(next(plain.createConsumer(queue(plain, "q"))).getBody(String.class))
        .isEqualTo("last");
  }

  /** Begins its transaction only when a send asks for it. */
  private static final class LazyContext extends TransactionContext {
    LazyContext(ActiveMQConnection connection) {
      super(connection);
    }

    @Override
    public TransactionId getTransactionId() {
      try {
        if (super.getTransactionId() == null) {
          begin();
        }
      } catch (JMSException e) {
        throw new IllegalStateException(e);
      }
      return super.getTransactionId();
    }
  }
}
