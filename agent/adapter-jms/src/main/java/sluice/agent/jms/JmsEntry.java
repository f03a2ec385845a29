package sluice.agent.jms;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import sluice.agent.jms.gate.Outbox;
import sluice.agent.jms.gate.ThreadState;
import sluice.agent.jms.instrument.JmsMethod;
import sluice.agent.runtime.AgentRuntime;
import sluice.enforcement.Enforcer;
import sluice.enforcement.metrics.JvmRole;

/**
 * The entry points that hooked JMS code calls. Each public method is reached through the method of
 * the same name in the hook dispatcher.
 */
public final class JmsEntry {
  /** Set while this thread makes a send that a fault has kept from its gate. */
  private static final ThreadLocal<@Nullable Boolean> UNGATED = new ThreadLocal<>();

  private static volatile @Nullable Enforcer enforcer;

  private JmsEntry() {}

  public static boolean takes(Object self, int site, String declarer) {
    boolean hookedSend = false;
    try {
      JmsMethod method = JmsMethod.at(site);
      if (method.kind == JmsMethod.Kind.NOTICE) {
        notice(method, self);
        return false;
      }
      JmsClassInfo classInfo = JmsClassInfo.of(self, site);
      if (classInfo.adapter == null
          || !classInfo.runs(method, declarer)
          || AgentRuntime.get().providers.isOwnThread()) {
        return false;
      }
      hookedSend = isSend(method);
      Enforcer started = started(self);
      return method.kind != JmsMethod.Kind.OPEN
          && (started.features().measures() || started.gatesSends() || Outbox.anyIsOpen())
          && wants(ThreadState.current(started), method, self, started);
    } catch (Throwable fault) {
      AgentRuntime.get().log.fault("a JMS call", fault);
      return hookedSend && mustCheckForRemoval(self);
    }
  }

  /** A send is intercepted in spite of a fault while a policy removes content, but only once. */
  private static boolean mustCheckForRemoval(Object self) {
    try {
      ThreadState caller = ThreadState.currentIfAny();
      boolean taken = caller != null && (caller.callee == self || caller.isInProvider());
      return !taken
          && UNGATED.get() == null
          && AgentRuntime.get().pipeline.contentRemoval().isNeeded();
    } catch (Throwable fault) {
      AgentRuntime.get().log.fault("a JMS call", fault);
      return false;
    }
  }

  public static @Nullable Object call(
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
    JmsCallHandler adapter = requireNonNull(JmsClassInfo.of(self, site).adapter);
    ThreadState caller;
    try {
      caller = ThreadState.current(requireNonNull(enforcer));
    } catch (RuntimeException | Error fault) {
      if (!isSend(method)) {
        throw fault;
      }
      UNGATED.set(true);
      try {
        return adapter.sendUngated(
            fault, method, self, destination, payload, mode, priority, millis, listener);
      } finally {
        UNGATED.remove();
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

  public static void deliver(
      Object listener, @Nullable Object message, @Nullable Object from, int site) throws Throwable {
    JmsClassInfo classInfo = JmsClassInfo.of(listener, site);
    if (classInfo.adapter == null) {
      classInfo.callListener(listener, message);
      return;
    }
    ThreadState caller = null;
    try {
      Enforcer started = started(message != null ? message : listener);
      caller = started.features().measures() ? ThreadState.current(started) : null;
    } catch (Throwable fault) {
      AgentRuntime.get().log.fault("a listener's gate", fault);
    }
    classInfo.adapter.deliver(
        caller == null || caller.isInProvider() ? null : caller, listener, message, from);
  }

  private static void notice(JmsMethod event, @Nullable Object subject) {
    ThreadState caller = ThreadState.currentIfAny();
    if (caller != null && event == JmsMethod.POLL_ENDED) {
      caller.finishPolled();
    } else if (caller != null && subject != null && caller.onDequeue != null) {
      caller.onDequeue.accept(subject);
    }
  }

  /** Only the outermost of a wrapper and what it wraps is intercepted, so a message counts once. */
  private static boolean wants(
      ThreadState caller, JmsMethod method, Object self, Enforcer started) {
    if (method.kind == JmsMethod.Kind.SETTLE) {
      caller.settle(self);
      return false;
    }
    if (caller.callee == self || caller.isInProvider()) {
      return caller.callee != self
          && method.kind == JmsMethod.Kind.RECEIVE
          && caller.awaitsInnerMessage;
    }
    if (isSend(method)) {
      return started.gatesSends() || caller.holdsPermit() || Outbox.anyIsOpen();
    }
    return method.kind != JmsMethod.Kind.BROWSE || started.gatesBrowsers();
  }

  private static boolean isSend(JmsMethod method) {
    return method.kind == JmsMethod.Kind.SEND || method.kind == JmsMethod.Kind.PRODUCE;
  }

  private static Enforcer started(Object jmsObject) {
    Enforcer known = enforcer;
    if (known == null) {
      AgentRuntime.get().providers.clientSeen(jmsObject);
      AgentRuntime.get().providerStarting(JvmRole.APPLICATION, "a JMS client");
      known = AgentRuntime.get().enforcer;
      enforcer = known;
    }
    return known;
  }
}
