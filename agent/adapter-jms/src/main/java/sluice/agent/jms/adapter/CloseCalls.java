package sluice.agent.jms.adapter;

import javax.jms.Connection;
import javax.jms.JMSContext;
import javax.jms.JMSException;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.QueueBrowser;
import javax.jms.Session;
import sluice.agent.jms.ThreadState;
import sluice.spi.application.ApplicationConnection;

/**
 * Carries out an intercepted {@code close} or {@code stop}. Closing a connection first completes
 * its background sends. Then the waits at gates that the call affects are ended.
 */
final class CloseCalls {
  private CloseCalls() {}

  static void close(ThreadState caller, boolean onlyStops, Object subject) throws Exception {
    Runnable afterClose = null;
    ApplicationConnection stopping = null;
    try {
      caller.thread.settle(subject);
      ApplicationConnection connectionState = EndpointResolver.connectionStateOf(subject);
      if (connectionState != null && onlyStops) {
        connectionState.beforeStop();
        stopping = connectionState;
      } else if (connectionState != null) {
        connectionState.beforeClose();
      }
      afterClose =
          RuntimeAccess.APPLICATION.beginClose(
              subject,
              subject instanceof MessageConsumer ? EndpointResolver.of(subject).session() : null,
              !onlyStops);
    } catch (RuntimeException | Error fault) {
      RuntimeAccess.LOG.fault("closing", fault);
    }
    try {
      if (onlyStops) {
        stop(subject);
      } else {
        close(subject);
      }
    } finally {
      if (afterClose != null) {
        afterClose.run();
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

  /** Closes any JMS object. In JMS 1.1 they have no interface in common. */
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
