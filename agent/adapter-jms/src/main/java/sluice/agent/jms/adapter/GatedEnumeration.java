package sluice.agent.jms.adapter;

import java.util.Enumeration;
import java.util.function.Supplier;
import javax.jms.JMSException;
import javax.jms.QueueBrowser;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.ThreadState;
import sluice.agent.jms.ThreadStates;
import sluice.spi.application.Endpoint;
import sluice.spi.message.Operation;

/**
 * Wraps a queue browser's enumeration, so that each message is subject to the limits on {@code
 * query}.
 */
@SuppressWarnings("JdkObsolete") // JMS asks for an Enumeration.
final class GatedEnumeration implements Enumeration<Object> {
  private final ThreadStates threads;
  private final Endpoint browser;
  private final Enumeration<?> messages;

  private GatedEnumeration(ThreadStates threads, Endpoint browser, Enumeration<?> messages) {
    this.threads = threads;
    this.browser = browser;
    this.messages = messages;
  }

  static Enumeration<?> enumerate(ThreadState caller, QueueBrowser browser) throws JMSException {
    caller.setInProvider(true);
    try {
      return new GatedEnumeration(
          caller.threads, EndpointResolver.of(browser), browser.getEnumeration());
    } finally {
      caller.setInProvider(false);
    }
  }

  @Override
  public boolean hasMoreElements() {
    return inProvider(threads.current(), messages::hasMoreElements);
  }

  @Override
  public @Nullable Object nextElement() {
    ThreadState caller = threads.current();
    Object message = inProvider(caller, messages::nextElement);
    IncomingMessage incoming =
        message == null ? null : IncomingMessage.of(caller, browser, message);
    if (incoming != null) {
      caller.handlerGate.pass(Operation.QUERY, incoming);
    }
    return message;
  }

  private static <T> T inProvider(ThreadState caller, Supplier<T> work) {
    boolean before = caller.isInProvider();
    caller.setInProvider(true);
    try {
      return work.get();
    } finally {
      caller.setInProvider(before);
    }
  }
}
