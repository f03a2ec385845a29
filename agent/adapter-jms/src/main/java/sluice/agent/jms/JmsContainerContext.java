package sluice.agent.jms;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import sluice.agent.jms.container.ContainerContext;
import sluice.spi.QosRuntime;
import sluice.spi.application.ApplicationThread;
import sluice.spi.application.Endpoint;
import sluice.spi.application.GatedMessage;
import sluice.spi.host.Log;
import sluice.spi.message.Address;

/** Gives the resource adapters' hooks the runtime, and the adapter for each copy of the JMS API. */
final class JmsContainerContext implements ContainerContext {
  private final JmsAgent agent;
  private final JmsInterceptor interceptor;

  JmsContainerContext(JmsAgent agent, JmsInterceptor interceptor) {
    this.agent = agent;
    this.interceptor = interceptor;
  }

  @Override
  public Log log() {
    return agent.log();
  }

  @Override
  public QosRuntime runtime() {
    return agent.qosRuntime();
  }

  @Override
  public boolean mayGate() {
    QosRuntime started = interceptor.runtime;
    return started == null || started.features().gatesHandlers();
  }

  @Override
  public ApplicationThread thread() {
    return interceptor.threads.current().thread;
  }

  @Override
  public GatedMessage describe(Endpoint consumer, Object message) {
    interceptor.started(message);
    return requireNonNull(interceptor.classes.adapterOf(message)).describe(consumer, message);
  }

  @Override
  public @Nullable Address addressOf(Object destination) {
    JmsCallHandler adapter = interceptor.classes.adapterOf(destination);
    return adapter == null ? null : adapter.addressOf(destination);
  }
}
