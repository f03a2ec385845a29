package sluice.agent.jms.adapter;

import java.util.Enumeration;
import java.util.function.Supplier;
import javax.jms.JMSException;
import javax.jms.QueueBrowser;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.gate.Caller;
import sluice.agent.jms.gate.Endpoint;
import sluice.agent.jms.gate.HandlerGate;
import sluice.enforcement.Enforcer;
import sluice.policy.match.Operation;

/** A browser's messages, each of which passes the limits on {@code query}. */
@SuppressWarnings("JdkObsolete") // JMS asks for an Enumeration.
final class Browsing implements Enumeration<Object> {
  private final Enforcer enforcer;
  private final Endpoint browser;
  private final Enumeration<?> messages;

  private Browsing(Enforcer enforcer, Endpoint browser, Enumeration<?> messages) {
    this.enforcer = enforcer;
    this.browser = browser;
    this.messages = messages;
  }

  static Enumeration<?> enumerate(Caller caller, QueueBrowser browser) throws JMSException {
    caller.setInProvider(true);
    try {
      return new Browsing(caller.enforcer, Endpoints.of(browser), browser.getEnumeration());
    } finally {
      caller.setInProvider(false);
    }
  }

  @Override
  public boolean hasMoreElements() {
    return inProvider(Caller.current(enforcer), messages::hasMoreElements);
  }

  @Override
  public @Nullable Object nextElement() {
    Caller caller = Caller.current(enforcer);
    Object message = inProvider(caller, messages::nextElement);
    Incoming incoming = message == null ? null : Incoming.of(caller, browser, message);
    if (incoming != null) {
      HandlerGate.pass(caller, Operation.QUERY, incoming);
    }
    return message;
  }

  private static <T> T inProvider(Caller caller, Supplier<T> work) {
    boolean before = caller.isInProvider();
    caller.setInProvider(true);
    try {
      return work.get();
    } finally {
      caller.setInProvider(before);
    }
  }
}
