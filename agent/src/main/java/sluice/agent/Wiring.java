package sluice.agent;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.ArtemisInstrumentation;
import sluice.agent.bootstrap.AgentOptions;
import sluice.agent.bootstrap.ProviderWatch;
import sluice.agent.classic.ClassicInstrumentation;
import sluice.agent.fleet.FleetRunner;
import sluice.agent.instrument.BrokerWeaving;
import sluice.agent.instrument.ClassBytes;
import sluice.agent.instrument.DispatcherInstaller;
import sluice.agent.jms.JmsAgent;
import sluice.agent.jms.JmsWeaving;
import sluice.agent.qpid.QpidInstrumentation;
import sluice.agent.runtime.AgentLog;
import sluice.agent.runtime.AgentRuntime;
import sluice.agent.runtime.BackgroundWarmUp;
import sluice.agent.runtime.UnsupportedFeatures;
import sluice.agent.runtime.logging.HostLog;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.thread.DaemonThreads;
import sluice.spi.BrokerFeature;
import sluice.spi.QosRuntime;
import sluice.spi.host.Log;

/**
 * Puts the agent together, and passes loading classes to the weavers for brokers and for JMS
 * applications. It is the composition root: the one place that knows every provider, and that holds
 * the runtime.
 */
public final class Wiring implements ClassFileTransformer, BrokerWeaving.Core, JmsAgent {
  private final Instrumentation instrumentation;
  private final AgentOptions options;
  private final HostLog hostLog;
  private final AgentLog log;
  private final UnsupportedFeatures unsupported;
  private final BackgroundWarmUp warmUp;
  private final BrokerWeaving brokers;
  private final JmsWeaving applications;

  /** The names of all classes that were ever hooked. */
  private final Set<String> hooked = ConcurrentHashMap.newKeySet();

  /** Made when a hook first needs it, since a JVM may load JMS classes and never use them. */
  private volatile @Nullable AgentRuntime runtime;

  /** The detach that is under way. Guarded by {@link DynamicAttach}. */
  @Nullable DynamicAttach detaching;

  /** Whether it is attached only while a command watches. Guarded by {@link DynamicAttach}. */
  boolean isTemporary;

  /** Called by the bootstrap package, by name. */
  public Wiring(Instrumentation instrumentation, AgentOptions options) {
    this.instrumentation = instrumentation;
    this.options = options;
    hostLog = new HostLog(this::classesOf, System::nanoTime);
    log = new AgentLog(hostLog);
    unsupported = new UnsupportedFeatures(log);
    warmUp = new BackgroundWarmUp(log);

    DispatcherInstaller dispatcher = new DispatcherInstaller(instrumentation);
    brokers =
        new BrokerWeaving(
            dispatcher,
            Arrays.asList(
                new ClassicInstrumentation(),
                new ArtemisInstrumentation(),
                new QpidInstrumentation()),
            this);
    applications = new JmsWeaving(dispatcher, ProviderWatch::mentionsJms, this);
  }

  @Override
  public byte @Nullable [] transform(
      ClassLoader loader,
      String name,
      @Nullable Class<?> redefined,
      @Nullable ProtectionDomain domain,
      byte[] bytes) {
    hostLog.suggest(loader);
    byte[] inBroker = brokers.weave(loader, name, bytes);
    byte[] woven = applications.weave(loader, name, inBroker != null ? inBroker : bytes);
    if (woven != null || inBroker != null) {
      hooked.add(name);
    }
    return woven != null ? woven : inBroker;
  }

  @Override
  public Log log() {
    return log;
  }

  @Override
  public QosRuntime qosRuntime() {
    return runtime().pipeline;
  }

  @Override
  public void checking() {
    if (runtime == null) {
      warmUp.start();
    }
  }

  @Override
  public void hooked(String broker, Set<BrokerFeature> lacking) {
    log.health.brokerHooked(broker);
    unsupported.declare(broker, lacking);
  }

  @Override
  public void disable() {
    // On another thread, since this one may hold locks of the broker's or of a class loader.
    DaemonThreads.create("disable", () -> runtime().enforcer.disable()).start();
  }

  @Override
  public void clientStarting(Object jmsObject) {
    runtime().providers.clientSeen(jmsObject);
    if (!log.health.sides().contains(JvmRole.BROKER)) {
      hostLog.use(jmsObject.getClass().getClassLoader());
    }
    runtime().providerStarting(JvmRole.APPLICATION, "a JMS client");
  }

  @Override
  public boolean isOwnThread() {
    AgentRuntime built = runtime;
    return built != null && built.providers.isOwnThread();
  }

  public synchronized AgentRuntime runtime() {
    if (runtime == null) {
      warmUp.await();
      runtime = new AgentRuntime(instrumentation, options, log, unsupported, FleetRunner::create);
    }
    return runtime;
  }

  private Class<?>[] classesOf(@Nullable ClassLoader loader) {
    return instrumentation.getInitiatedClasses(loader);
  }

  boolean isOfBroker(Class<?> loaded) {
    return brokers.hooks(ClassBytes.nameOf(loaded));
  }

  boolean isOfApplication(Class<?> loaded) {
    return applications.wouldWeave(loaded);
  }

  boolean wasHooked(Class<?> loaded) {
    return hooked.contains(ClassBytes.nameOf(loaded));
  }
}
