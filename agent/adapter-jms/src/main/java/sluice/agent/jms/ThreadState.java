package sluice.agent.jms;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.container.DeliveryScope;
import sluice.spi.application.ApplicationThread;
import sluice.spi.application.HandlerGate;
import sluice.spi.application.SendGate;
import sluice.spi.message.Address;

/**
 * Where one thread of an application is in an intercepted call, and its gates. Between calls it
 * holds no object of the host, so a pooled thread pins no class loader.
 */
public final class ThreadState {
  public final ThreadStates threads;
  public final ApplicationThread thread;
  public final SendGate sendGate;
  public final HandlerGate handlerGate;
  public final DeliveryScope delivery;

  /** Set while a {@code receiveBody} is waiting to see the message that it unpacks. */
  public boolean awaitsInnerMessage;

  public @Nullable Object innerMessage;

  /** Set during a receive that is to pass the gate before the provider acknowledges. */
  public @Nullable Consumer<Object> onDequeue;

  /** The last address made, which is likely the next one needed. */
  public @Nullable Address lastAddress;

  /** The object whose method Sluice is calling again. */
  @Nullable Object callee;

  private boolean inProvider;

  ThreadState(ThreadStates threads, ApplicationThread thread, DeliveryScope delivery) {
    this.delivery = delivery;
    this.threads = threads;
    this.thread = thread;
    sendGate = thread.sendGate();
    handlerGate = thread.handlerGate();
  }

  /**
   * Whether the thread is inside an intercepted call, so that what it calls belongs to that one.
   */
  public boolean isInProvider() {
    return inProvider;
  }

  public void setInProvider(boolean inside) {
    inProvider = inside;
  }
}
