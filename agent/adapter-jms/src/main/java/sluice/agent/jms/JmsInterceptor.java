package sluice.agent.jms;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import sluice.agent.jms.container.ContainerCalls;
import sluice.agent.jms.instrument.ContainerMethod;
import sluice.agent.jms.instrument.JmsMethod;
import sluice.spi.QosRuntime;

/**
 * Decides which calls of hooked JMS code are intercepted, and passes those to the adapter for their
 * copy of the API. Each public method is reached through the method of the same name in the hook
 * dispatcher.
 */
public final class JmsInterceptor {
  /** Set while this thread makes a send that a fault has kept from its gate. */
  @SuppressWarnings("ThreadLocalUsage") // The agent has one instance.
  private final ThreadLocal<@Nullable Boolean> ungated = new ThreadLocal<>();

  private final JmsAgent agent;
  private final ContainerCalls containers;
  final JmsClassInfo.Cache classes;
  final ThreadStates threads;

  /** Null until the first JMS call. */
  volatile @Nullable QosRuntime runtime;

  JmsInterceptor(JmsAgent agent) {
    this.agent = agent;
    classes = new JmsClassInfo.Cache(agent);
    containers = new ContainerCalls(new JmsContainerContext(agent, this));
    threads =
        new ThreadStates(() -> agent.qosRuntime().application().newThread(), containers::scope);
  }

  public boolean takes(Object self, int site, String declarer) {
    boolean hookedSend = false;
    try {
      JmsMethod method = JmsMethod.at(site);
      if (method.kind == JmsMethod.Kind.NOTICE) {
        notice(method, self, declarer);
        return false;
      }
      JmsClassInfo classInfo = classes.of(self, site);
      if (classInfo.adapter == null || !classInfo.runs(method, declarer) || agent.isOwnThread()) {
        return false;
      }
      hookedSend = isSend(method);
      QosRuntime started = started(self);
      return method.kind != JmsMethod.Kind.OPEN
          && started.application().isActive()
          && wants(threads.current(), method, self, started);
    } catch (Throwable fault) {
      agent.log().fault("a JMS call", fault);
      return hookedSend && mustCheckForRemoval(self);
    }
  }

  /** A send is intercepted in spite of a fault while a policy removes content, but only once. */
  private boolean mustCheckForRemoval(Object self) {
    try {
      ThreadState caller = threads.currentIfAny();
      boolean taken = caller != null && (caller.callee == self || caller.isInProvider());
      return !taken && ungated.get() == null && agent.qosRuntime().contentRemoval().isNeeded();
    } catch (Throwable fault) {
      agent.log().fault("a JMS call", fault);
      return false;
    }
  }

  public @Nullable Object call(
      Object self,
      int site,
      @Nullable Object destination,
      @Nullable Object payload,
      int mode,
      int priority,
      long millis,
      @Nullable Object listener)
      throws Exception {
    JmsMethod method = JmsMethod.at(site);
    JmsCallHandler adapter = requireNonNull(classes.of(self, site).adapter);
    ThreadState caller;
    try {
      caller = threads.current();
    } catch (RuntimeException | Error fault) {
      if (!isSend(method)) {
        throw fault;
      }
      ungated.set(true);
      try {
        return adapter.sendUngated(
            fault, method, self, destination, payload, mode, priority, millis, listener);
      } finally {
        ungated.remove();
      }
    }
    Object outer = caller.callee;
    caller.callee = self;
    try {
      return adapter.call(
          caller, method, self, destination, payload, mode, priority, millis, listener);
    } finally {
      caller.callee = outer;
    }
  }

  public void deliver(Object listener, @Nullable Object message, @Nullable Object from, int site)
      throws Throwable {
    JmsClassInfo classInfo = classes.of(listener, site);
    if (classInfo.adapter == null) {
      classInfo.callListener(listener, message);
      return;
    }
    ThreadState caller = null;
    try {
      QosRuntime started = started(message != null ? message : listener);
      caller =
          started.features().measures() && !ContainerCalls.isOfAdapter(listener)
              ? threads.current()
              : null;
    } catch (Throwable fault) {
      agent.log().fault("pacing a listener", fault);
    }
    classInfo.adapter.deliver(
        caller == null || caller.isInProvider() ? null : caller, listener, message, from);
  }

  public boolean intercepts(
      Object self,
      int site,
      @Nullable Object first,
      @Nullable Object second,
      @Nullable Object third)
      throws Throwable {
    return containers.intercept(ContainerMethod.at(site), self, first, second, third);
  }

  private void notice(JmsMethod event, @Nullable Object subject, String declarer) {
    if (event == JmsMethod.SESSION_DEQUEUED) {
      containers.sessionDequeued(subject);
    } else if (event == JmsMethod.BEFORE_DELIVERY && subject != null) {
      containers.beforeDelivery(subject, declarer);
    } else if (event == JmsMethod.AFTER_DELIVERY) {
      containers.afterDelivery();
    } else {
      noticeInReceive(event, subject);
    }
  }

  private void noticeInReceive(JmsMethod event, @Nullable Object subject) {
    ThreadState caller = threads.currentIfAny();
    if (caller != null && event == JmsMethod.POLL_ENDED) {
      caller.thread.finishPolled();
    } else if (caller != null && subject != null && caller.onDequeue != null) {
      caller.onDequeue.accept(subject);
    }
  }

  /** Only the outermost of a wrapper and what it wraps is intercepted, so a message counts once. */
  private static boolean wants(
      ThreadState caller, JmsMethod method, Object self, QosRuntime started) {
    if (method.kind == JmsMethod.Kind.SETTLE) {
      caller.thread.settle(self);
      return false;
    }
    if (caller.callee == self || caller.isInProvider()) {
      return caller.callee != self
          && method.kind == JmsMethod.Kind.RECEIVE
          && caller.awaitsInnerMessage;
    }
    if (isSend(method)) {
      return caller.sendGate.isNeeded();
    }
    return method.kind != JmsMethod.Kind.BROWSE || started.features().gatesBrowsers();
  }

  private static boolean isSend(JmsMethod method) {
    return method.kind == JmsMethod.Kind.SEND || method.kind == JmsMethod.Kind.PRODUCE;
  }

  QosRuntime started(Object jmsObject) {
    QosRuntime known = runtime;
    if (known == null) {
      agent.clientStarting(jmsObject);
      known = agent.qosRuntime();
      runtime = known;
    }
    return known;
  }
}
