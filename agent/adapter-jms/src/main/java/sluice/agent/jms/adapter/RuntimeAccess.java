package sluice.agent.jms.adapter;

import sluice.agent.instrument.AdapterLoader;
import sluice.spi.QosRuntime;
import sluice.spi.application.ApplicationRuntime;
import sluice.spi.host.Log;

/** The adapter's way to Sluice's core. Its class loader supplies the runtime. */
final class RuntimeAccess {
  static final QosRuntime RUNTIME = AdapterLoader.runtimeOf(RuntimeAccess.class);
  static final ApplicationRuntime APPLICATION = RUNTIME.application();
  static final Log LOG = RUNTIME.log();

  private RuntimeAccess() {}
}
