package sluice.it.differential.setups;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.concurrent.Future;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.RedeliveryPolicy;
import org.apache.activemq.command.ActiveMQDestination;
import sluice.it.differential.Connections.Loan;
import sluice.it.differential.setups.Scenario.Consumer;
import sluice.it.differential.setups.Scenario.Target;
import sluice.testbed.Clients;

/** A consumer that calls {@code receive} on a thread of its own. */
final class PollingReceiver implements Receiver {
  private static final long POLL_MILLIS = 100;

  private final ScenarioRun run;
  private final Receipts receipts;
  private final int index;
  private final Target target;
  private final Consumer plan;
  private final Loan loan;
  private volatile Session session;
  private volatile MessageConsumer consumer;
  private volatile Future<?> polling;
  private volatile boolean paused;

  PollingReceiver(ScenarioRun run, Receipts receipts, int index) throws JMSException {
    this.run = run;
    this.receipts = receipts;
    this.index = index;
    target = receipts.target;
    plan = target.consumers().get(index);
    loan = run.borrow(plan.broker(), plan.prefetch(), target.durable());
  }

  @Override
  public void start() throws JMSException {
    if (session == null) {
      subscribe();
    }
    paused = false;
    polling = run.start(this::poll);
  }

  @Override
  public void pause() throws Exception {
    paused = true;
    if (polling != null) {
      polling.get();
    }
    if (target.durable()) {
      close();
    }
  }

  @Override
  public void stop() throws Exception {
    pause();
    close();
  }

  private void close() throws JMSException {
    if (session != null) {
      session.close();
      session = null;
      loan.flush();
    }
  }

  private void subscribe() throws JMSException {
    Connection connection = loan.connection();
    session = connection.createSession(plan.mode() == Session.SESSION_TRANSACTED, plan.mode());
    Destination destination = Clients.destination(session, target.destination());
    if (plan.rejectsRed() && connection instanceof ActiveMQConnection openWire) {
      RedeliveryPolicy once = openWire.getRedeliveryPolicy().copy();
      once.setMaximumRedeliveries(1);
      openWire.getRedeliveryPolicyMap().put((ActiveMQDestination) destination, once);
    }
    consumer =
        target.durable()
            ? session.createDurableSubscriber(
                (Topic) destination, "p" + run.scenario.seed(), target.selector(), false)
            : session.createConsumer(destination, target.selector());
  }

  private void poll() throws JMSException {
    Message last = null;
    int unsettled = 0;
    while (!paused || unsettled > 0) {
      Message message = paused ? null : consumer.receive(POLL_MILLIS);
      if (message != null
          && plan.rejectsRed()
          && message.getStringProperty("colour").equals("red")) {
        session.rollback();
        continue;
      }
      if (message != null) {
        receipts.add(index, message);
        last = message;
        unsettled++;
      }
      if (unsettled >= (message == null ? 1 : plan.batch())) {
        settle(last);
        unsettled = 0;
      }
    }
  }

  private void settle(Message last) throws JMSException {
    if (plan.mode() == Session.SESSION_TRANSACTED) {
      session.commit();
    } else if (plan.mode() == Session.CLIENT_ACKNOWLEDGE) {
      last.acknowledge();
    }
  }
}
