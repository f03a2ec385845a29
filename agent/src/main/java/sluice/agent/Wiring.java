package sluice.agent;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.ArtemisInstrumentation;
import sluice.agent.bootstrap.AgentOptions;
import sluice.agent.classic.ClassicInstrumentation;
import sluice.agent.fleet.FleetRunner;
import sluice.agent.instrument.BridgeInstaller;
import sluice.agent.instrument.BrokerWeaving;
import sluice.agent.instrument.ClassBytes;
import sluice.agent.jms.JmsWeaving;
import sluice.agent.runtime.AgentRuntime;
import sluice.agent.runtime.FleetMembership;

/**
 * Puts the agent together, and passes loading classes to the weavers for brokers and for JMS
 * applications. It is the one place that knows every provider.
 */
public final class Wiring implements ClassFileTransformer, Supplier<FleetMembership> {
  private final BrokerWeaving brokers;
  private final JmsWeaving applications;

  /** The names of all classes that were ever hooked. */
  private final Set<String> hooked = ConcurrentHashMap.newKeySet();

  /** Called by the bootstrap package, by name. */
  public Wiring(Instrumentation instrumentation, AgentOptions options) {
    AgentRuntime.configure(instrumentation, options);
    AgentRuntime.joinFleetsWith(this);
    BridgeInstaller bridge = new BridgeInstaller(instrumentation);
    brokers =
        new BrokerWeaving(
            bridge, Arrays.asList(new ClassicInstrumentation(), new ArtemisInstrumentation()));
    applications = new JmsWeaving(bridge);
  }

  @Override
  public byte @Nullable [] transform(
      ClassLoader loader,
      String name,
      @Nullable Class<?> redefined,
      @Nullable ProtectionDomain domain,
      byte[] bytes) {
    byte[] inBroker = brokers.weave(loader, name, bytes);
    byte[] woven = applications.weave(loader, name, inBroker != null ? inBroker : bytes);
    if (woven != null || inBroker != null) {
      hooked.add(name);
    }
    return woven != null ? woven : inBroker;
  }

  @Override
  public FleetMembership get() {
    return FleetRunner.create();
  }

  boolean isOfBroker(Class<?> loaded) {
    return brokers.hooks(ClassBytes.nameOf(loaded));
  }

  boolean isOfApplication(Class<?> loaded) {
    return JmsWeaving.wouldWeave(loaded);
  }

  boolean wasHooked(Class<?> loaded) {
    return hooked.contains(ClassBytes.nameOf(loaded));
  }
}
