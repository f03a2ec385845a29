package sluice.agent.jms.adapter;

import javax.jms.Connection;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.QueueBrowser;
import javax.jms.Session;
import sluice.agent.jms.gate.Caller;
import sluice.agent.jms.gate.Closing;
import sluice.agent.jms.gate.Party;
import sluice.agent.runtime.Log;

/** A close or a stop: first sends what was handed off, then ends the waits that it concerns. */
final class Closes {
  private Closes() {}

  static void close(Caller caller, boolean onlyStops, Object subject) throws Exception {
    Closing closing = null;
    Party stopping = null;
    try {
      caller.settle(subject);
      Party party = Endpoints.partyOf(subject);
      if (party != null && onlyStops) {
        party.beforeStop();
        stopping = party;
      } else if (party != null) {
        party.beforeClose();
      }
      closing =
          Closing.begin(
              subject,
              subject instanceof MessageConsumer ? Endpoints.of(subject).session() : null,
              !onlyStops);
    } catch (RuntimeException | Error fault) {
      Log.fault("closing", fault);
    }
    try {
      if (onlyStops) {
        stop(subject);
      } else {
        close(subject);
      }
    } finally {
      if (closing != null) {
        closing.close();
      }
      if (stopping != null) {
        stopping.afterStop();
      }
    }
  }

  private static void stop(Object subject) throws JMSException {
    if (subject instanceof Connection) {
      ((Connection) subject).stop();
    } else {
      ((JMSContext) subject).stop();
    }
  }

  /** In JMS 1.1 they have no interface in common. */
  private static void close(Object subject) throws Exception {
    if (subject instanceof AutoCloseable) {
      ((AutoCloseable) subject).close();
    } else if (subject instanceof Connection) {
      ((Connection) subject).close();
    } else if (subject instanceof Session) {
      ((Session) subject).close();
    } else if (subject instanceof MessageProducer) {
      ((MessageProducer) subject).close();
    } else if (subject instanceof MessageConsumer) {
      ((MessageConsumer) subject).close();
    } else {
      ((QueueBrowser) subject).close();
    }
  }
}
