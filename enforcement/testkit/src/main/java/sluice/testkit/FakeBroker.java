package sluice.testkit;

import java.util.Collections;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import sluice.spi.QosRuntime;
import sluice.spi.cap.CapExceededException;
import sluice.spi.cap.SubscriberSlots;
import sluice.spi.ingress.ManagedProducer;
import sluice.spi.ingress.MemoryGauge;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * A broker in memory that uses nothing but the SPI. It has queues only, and no thread of its own.
 */
public final class FakeBroker implements BrokerUnderTest {
  private final QosRuntime runtime;
  private final LongSupplier clock;
  private final Map<String, FakeQueue> queues = new ConcurrentHashMap<>();
  private final SubscriberSlots<Client> subscribers;
  private final ManagedProducer producer;
  private final AtomicInteger connections = new AtomicInteger();

  /** Starts a broker on the runtime's own clock, which gives nanoseconds. */
  public FakeBroker(QosRuntime runtime, LongSupplier clock) {
    this.runtime = runtime;
    this.clock = clock;
    subscribers = runtime.newSubscriberSlots();
    producer = runtime.newProducer(newClient());
  }

  @Override
  public void send(String name, MessageContent content) throws InterruptedException {
    FakeQueue queue = queue(name);
    if (!producer.gate().offer(queue.address, queue.add(content), MemoryGauge.UNLIMITED)) {
      CountDownLatch paid = new CountDownLatch(1);
      producer.gate().whenPaid(paid::countDown);
      paid.await();
    }
  }

  @Override
  public TestConsumer subscribe(String name) throws CapExceededException {
    FakeQueue queue = queue(name);
    Client client = newClient();
    subscribers.admit(client, client, Collections.singletonList(queue.address), false);
    FakeConsumer consumer =
        new FakeConsumer(
            runtime.newConsumer(client, Operation.SUBSCRIBE),
            queue,
            () -> subscribers.leave(client));
    queue.addConsumer(consumer);
    return consumer;
  }

  private FakeQueue queue(String name) {
    return queues.computeIfAbsent(
        name,
        unused ->
            new FakeQueue(
                runtime,
                clock,
                name,
                dead -> queue(BrokerUnderTest.deadLetterQueueOf(name)).add(dead)));
  }

  private Client newClient() {
    return new Client.Builder("connection " + connections.incrementAndGet()).build();
  }
}
