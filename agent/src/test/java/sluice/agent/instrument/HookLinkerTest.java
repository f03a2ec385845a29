package sluice.agent.instrument;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.invoke.MethodType;
import java.util.Map;
import java.util.Set;
import org.apache.activemq.broker.BrokerService;
import org.junit.jupiter.api.Test;
import sluice.agent.classic.ClassicInstrumentation;
import sluice.agent.runtime.AgentLog;
import sluice.spi.BrokerFeature;
import sluice.spi.QosRuntime;
import sluice.spi.host.Log;

class HookLinkerTest implements BrokerWeaving.Core {
  private boolean disabled;

  @Test
  void aRuntimeThatCannotBeBuiltLeavesTheBrokerAlone() throws Throwable {
    HookLinker linker =
        new HookLinker(
            Map.of(ClassBytes.nameOf(BrokerService.class), new ClassicInstrumentation()),
            (provider, host) -> new Backports(),
            this);
    MethodType type = MethodType.methodType(void.class, BrokerService.class);

    linker
        .apply(new Object[] {BrokerService.class, type, new Object[] {"BrokerHooks.starting"}})
        .getTarget()
        .invokeExact((BrokerService) null);

    assertThat(disabled).isTrue();
  }

  @Override
  public QosRuntime qosRuntime() {
    throw new OutOfMemoryError("injected");
  }

  @Override
  public Log log() {
    return new AgentLog();
  }

  @Override
  public void checking() {}

  @Override
  public void hooked(String broker, Set<BrokerFeature> unsupported) {}

  @Override
  public void disable() {
    disabled = true;
  }
}
