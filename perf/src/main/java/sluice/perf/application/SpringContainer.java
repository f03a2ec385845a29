package sluice.perf.application;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.jms.MessageListener;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import sluice.perf.support.ApplicationJvm;
import sluice.testbed.Threads;

/**
 * Spring's listener container on a thread pool. Its arguments are the broker's URL, the cache level
 * and {@code maxMessagesPerTask}. It answers each line of input with the seconds gone by and the
 * messages handled.
 */
public final class SpringContainer {
  public static final String QUEUE = "jobs";
  public static final int CONSUMERS = 4;
  public static final int WORK_MILLIS = 2;

  private static final int POOL_THREADS = 16;

  private SpringContainer() {}

  public static void main(String[] arguments) throws Exception {
    LongAdder handled = new LongAdder();
    DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
    container.setConnectionFactory(new ActiveMQConnectionFactory(arguments[0]));
    container.setDestinationName(QUEUE);
    container.setConcurrentConsumers(CONSUMERS);
    container.setTaskExecutor(Executors.newFixedThreadPool(POOL_THREADS));
    container.setCacheLevelName(arguments[1]);
    container.setMaxMessagesPerTask(Integer.parseInt(arguments[2]));
    container.setMessageListener(
        (MessageListener)
            message -> {
              Threads.sleepUntil(System.nanoTime() + WORK_MILLIS * 1_000_000L);
              handled.increment();
            });
    container.afterPropertiesSet();
    container.start();
    long start = System.nanoTime();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    do {
      System.out.println(
          ApplicationJvm.ANSWER + (double) (System.nanoTime() - start) / 1e9 + " " + handled);
    } while (input.readLine() != null);
    System.exit(0);
  }
}
