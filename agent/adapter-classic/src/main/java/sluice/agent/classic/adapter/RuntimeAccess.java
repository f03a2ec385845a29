package sluice.agent.classic.adapter;

import sluice.agent.instrument.AdapterLoader;
import sluice.spi.QosRuntime;
import sluice.spi.host.AgentServices;
import sluice.spi.host.Log;
import sluice.spi.inspect.BrokerInspector;

/** The adapter's way to Sluice's core. Its class loader supplies the runtime. */
public final class RuntimeAccess {
  public static final QosRuntime RUNTIME = AdapterLoader.runtimeOf(RuntimeAccess.class);
  public static final AgentServices AGENT = RUNTIME.agent();
  public static final Log LOG = RUNTIME.log();

  /** Offered when the first hook runs, since an attach misses the broker's start. */
  private static final BrokerInspector INSPECTOR = new QueueInspector();

  static {
    RUNTIME.inspectWith(INSPECTOR);
  }

  private RuntimeAccess() {}
}
