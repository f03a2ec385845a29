package sluice.agent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.lang.instrument.UnmodifiableClassException;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import sluice.agent.bootstrap.AgentOptions;
import sluice.agent.bootstrap.ProviderWatch;
import sluice.agent.runtime.AgentRuntime;
import sluice.agent.runtime.AttachRequest;
import sluice.agent.runtime.ShaperChainBuilder;
import sluice.enforcement.thread.DaemonThreads;
import sluice.policy.parser.OverrideRequest;
import sluice.policy.parser.PolicyException;
import sluice.policy.parser.PolicyReader;

/** Brings Sluice into a JVM that is already running, and takes it out again. */
public final class DynamicAttach {
  private static final long ROUND_MILLIS = 200;

  /** A detach answers after this many attempts, and continues in the background. */
  private static final int ROUNDS_WAITED_FOR = 20;

  private final ProviderWatch watch;
  private final Wiring wiring;
  private final AgentRuntime runtime;
  private int remainingCleanups;
  private int quietRounds;

  private DynamicAttach(ProviderWatch watch, Wiring wiring) {
    this.wiring = wiring;
    this.runtime = wiring.runtime();
    this.watch = watch;
  }

  /** Called by the bootstrap package, by name. */
  public static synchronized void handle(String arguments, ProviderWatch watch)
      throws ReflectiveOperationException {
    AttachRequest request = AttachRequest.parse(arguments);
    DynamicAttach attachment = new DynamicAttach(watch, (Wiring) watch.weaving());
    AgentRuntime runtime = attachment.runtime;
    try {
      request.answer(true, attachment.carryOut(request), runtime);
    } catch (Refused refused) {
      request.answer(false, String.valueOf(refused.getMessage()), runtime);
    } catch (UnmodifiableClassException
        | InterruptedException
        | RuntimeException
        | LinkageError fault) {
      request.answer(false, "fault while changing the hooks: " + fault, runtime);
    }
  }

  private String carryOut(AttachRequest request)
      throws Refused, UnmodifiableClassException, InterruptedException {
    if (request.override == null) {
      return request.options == null
          ? detach(request.isTemporary)
          : attach(request.options, request.isTemporary);
    }
    if (wiring.isTemporary) {
      throw new Refused(
          "Sluice is there only while doctor or init watches; attach a policy file first");
    }
    try {
      return runtime.handle(OverrideRequest.decode(request.override));
    } catch (IllegalArgumentException | IllegalStateException refusal) {
      throw new Refused(String.valueOf(refusal.getMessage()));
    }
  }

  private String attach(AgentOptions options, boolean isTemporary)
      throws Refused, UnmodifiableClassException, InterruptedException {

    if (options.problem != null) {
      throw new Refused(options.problem);
    }
    try {
      new ShaperChainBuilder().prepare(PolicyReader.read(Paths.get(options.policy)));
    } catch (PolicyException problem) {
      throw new Refused(problem.getMessage() + " -- nothing was changed");
    }
    boolean wasInstalled = watch.options() != null;
    boolean wasAttached = wasInstalled && wiring.detaching == null;
    if (isTemporary && wasAttached) {
      throw new Refused("Sluice is in that JVM, but no broker has started there yet");
    }
    wiring.isTemporary = isTemporary;
    wiring.detaching = null;
    if (!wasInstalled) {
      runtime.suspend(); // No hook may start it before all are in place.
      watch.install(options);
      try {
        hookLoadedClasses();
      } catch (UnmodifiableClassException | RuntimeException | LinkageError fault) {
        removeHooks();
        throw fault;
      }
    }
    // The policy is applied last, so that no gate holds a message while some hooks are missing.
    return (wasAttached ? "already attached; " : "attached; ") + runtime.attach(options);
  }

  private void hookLoadedClasses() throws UnmodifiableClassException, InterruptedException {
    Set<Class<?>> seen = new HashSet<>();
    // Twice, for a class that was still loading when the transformer was installed.
    for (int pass = 0; pass < 2; pass++) {
      List<Class<?>> fresh = loaded(seen::add);
      retransform(fresh.stream().filter(wiring::isOfBroker).collect(Collectors.toList()));
      retransformEachThatCan(
          fresh.stream().filter(wiring::isOfApplication).collect(Collectors.toList()));
    }
  }

  private String detach(boolean onlyIfTemporary)
      throws UnmodifiableClassException, InterruptedException {
    if (watch.options() == null) {
      return "not attached";
    }
    if (onlyIfTemporary && !wiring.isTemporary) {
      return "still attached, since it was given a policy file meanwhile";
    }
    wiring.isTemporary = false;
    runtime.suspend();
    wiring.detaching = this;
    for (int round = 0; round < ROUNDS_WAITED_FOR; round++) {
      if (tryToFinishDetach()) {
        return "detached";
      }
      MILLISECONDS.sleep(ROUND_MILLIS);
    }
    DaemonThreads.create("detach", this::finishDetachLater).start();
    return "detached, and all traffic passes; the hooks stay until the messages that Sluice has reordered are consumed (queues and subscriptions left: "
        + remainingCleanups
        + ")";
  }

  private void finishDetachLater() {
    try {
      while (true) {
        MILLISECONDS.sleep(ROUND_MILLIS);
        synchronized (DynamicAttach.class) {
          if (wiring.detaching != this) {
            return;
          }
          if (tryToFinishDetach()) {
            runtime.log.say("detached");
            return;
          }
        }
      }
    } catch (UnmodifiableClassException
        | InterruptedException
        | RuntimeException
        | LinkageError fault) {
      runtime.log.fault("detaching", fault);
    }
  }

  /**
   * Tries to finish the detach. Waits one more round after the last cleanup, for wakes that are
   * under way.
   */
  private boolean tryToFinishDetach() throws UnmodifiableClassException, InterruptedException {
    remainingCleanups = runtime.detachCleanup.handBack();
    quietRounds = remainingCleanups == 0 ? quietRounds + 1 : 0;
    if (quietRounds < 2) {
      return false;
    }
    removeHooks();
    // A subscriber that came during the last round has filled the subscriber slots again.
    runtime.detachCleanup.handBack();
    runtime.stop();
    wiring.detaching = null;
    return true;
  }

  private void removeHooks() throws UnmodifiableClassException {
    watch.uninstall();
    List<Class<?>> hooked = loaded(wiring::wasHooked);
    retransform(hooked.stream().filter(wiring::isOfBroker).collect(Collectors.toList()));
    hooked.removeIf(wiring::isOfBroker);
    retransformEachThatCan(hooked);
  }

  private List<Class<?>> loaded(Predicate<Class<?>> wanted) {
    List<Class<?>> classes = new ArrayList<>();
    for (Class<?> type : watch.instrumentation.getAllLoadedClasses()) {
      if (type.getClassLoader() != null
          && watch.instrumentation.isModifiableClass(type)
          && wanted.test(type)) {
        classes.add(type);
      }
    }
    return classes;
  }

  /** Retransforms all of the classes at once, or none. */
  private void retransform(List<Class<?>> classes) throws UnmodifiableClassException {
    if (!classes.isEmpty()) {
      watch.instrumentation.retransformClasses(classes.toArray(new Class<?>[0]));
    }
  }

  /**
   * Retransforms the classes, one by one if need be. The JVM refuses a whole batch if one class
   * cannot be linked, as when it needs a library that is absent.
   */
  private void retransformEachThatCan(List<Class<?>> classes) {
    try {
      retransform(classes);
    } catch (UnmodifiableClassException | LinkageError | InternalError refusal) {
      if (classes.size() > 1) {
        classes.forEach(type -> retransformEachThatCan(Collections.singletonList(type)));
      } else if (canRun(classes.get(0))) {
        runtime.log.fault("hooking " + classes.get(0).getName(), refusal);
      }
    }
  }

  @SuppressWarnings("ReturnValueIgnored")
  private static boolean canRun(Class<?> type) {
    try {
      type.getDeclaredConstructors(); // Links it, and runs none of its code.
      return true;
    } catch (LinkageError unusable) {
      return false;
    }
  }

  private static final class Refused extends Exception {
    Refused(String reason) {
      super(reason);
    }
  }
}
