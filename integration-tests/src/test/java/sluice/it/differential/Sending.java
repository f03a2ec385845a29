package sluice.it.differential;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import org.apache.activemq.ScheduledMessage;
import sluice.it.differential.Connections.Loan;
import sluice.it.differential.Program.Batch;
import sluice.it.differential.Program.Sender;

/** Carries out one sender. */
final class Sending {
  private Sending() {}

  static void send(Run run, Sender sender) throws JMSException {
    Program program = run.program;
    Loan loan = run.borrow(1000, true);
    int mode = sender.transacted() ? Session.SESSION_TRANSACTED : Session.AUTO_ACKNOWLEDGE;
    try (Session session = loan.connection().createSession(sender.transacted(), mode)) {
      MessageProducer producer = session.createProducer(null);
      for (Batch batch : sender.batches()) {
        for (Letter letter : batch.letters()) {
          Message message = Contents.write(session, program.seed(), letter);
          if (program.wire() != Wire.OPENWIRE) {
            producer.setDeliveryDelay(letter.delayMillis());
          } else if (letter.isScheduled()) {
            message.setLongProperty(ScheduledMessage.AMQ_SCHEDULED_DELAY, letter.delayMillis());
          }
          run.sending(letter);
          producer.send(
              run.destination(session, "b" + letter.branch()),
              message,
              letter.persistent() ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT,
              letter.priority(),
              letter.lifeMillis());
        }
        if (!batch.committed()) {
          session.rollback();
        } else if (sender.transacted()) {
          session.commit();
        }
      }
    }
    loan.flush();
  }
}
