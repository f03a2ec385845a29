package sluice.agent.qpid.adapter;

import sluice.agent.instrument.AdapterLoader;
import sluice.spi.QosRuntime;
import sluice.spi.host.AgentServices;
import sluice.spi.host.Log;

/** The adapter's way to Sluice's core. Its class loader supplies the runtime. */
public final class RuntimeAccess {
  public static final QosRuntime RUNTIME = AdapterLoader.runtimeOf(RuntimeAccess.class);
  public static final AgentServices AGENT = RUNTIME.agent();
  public static final Log LOG = RUNTIME.log();

  private RuntimeAccess() {}
}
