package sluice.it.application;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import sluice.it.application.support.Crowd;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;
import sluice.testbed.Threads;

/** An application on virtual threads that share one carrier, so that one pinned would stop all. */
@Tag(Matrix.ONCE)
@Tag(Matrix.SLOW)
class VirtualThreadsIT {
  private static final int MESSAGES = 200;

  @Test
  void gatesPermitsAndLoansWork() throws Exception {
    Path java = Matrix.javaHome(25);
    try (Broker broker = Matrix.broker(BrokerKind.CLASSIC_6, Runtime.version().feature()).start()) {
      Path policy =
          Files.writeString(
              broker.policyFile(),
              """
              capacity: {handlers: 2}
              policies:
                - {when: {operation: publish, queue: held}, limit: {rate: 1/h}}
                - {when: {operation: publish, queue: jobs}, limit: {rate: 500/s, burst: 1}}
                - {lease: 1 h}
              """);
      List<String> arguments =
          List.of(
              "-XX:TieredStopAtLevel=1",
              "-Djdk.virtualThreadScheduler.parallelism=1",
              "-Djdk.virtualThreadScheduler.maxPoolSize=1",
              "-javaagent:" + Jvm.agentJar() + "=" + policy,
              "-cp",
              System.getProperty("java.class.path"),
              Scenario.class.getName(),
              broker.url() + "?jms.prefetchPolicy.all=1");
      try (Jvm application = new Jvm(java, arguments)) {
        assertThat(application.awaitLine("verdict", 0))
            .as("%s", application.output())
            .isEqualTo("verdict: passed");
        assertThat(application.output()).noneMatch(line -> line.contains("unmanaged"));
      }
    }
  }

  static final class Scenario {
    private final ActiveMQConnectionFactory factory;
    private final Connection connection;

    private Scenario(String url) throws Exception {
      factory = new ActiveMQConnectionFactory(url);
      connection = factory.createConnection();
      connection.start();
    }

    public static void main(String[] arguments) {
      try {
        Awaitility.setDefaultTimeout(Duration.ofSeconds(25));
        Scenario scenario = new Scenario(arguments[0]);
        scenario.waitingSendersAreNamedAndPinNothing();
        scenario.aThreadForEachPollKeepsToThePermits();
        scenario.aParkedRequesterLendsItsPermit();
        System.out.println("verdict: passed");
      } catch (Exception | AssertionError failure) {
        failure.printStackTrace();
        System.out.println("verdict: failed");
      }
    }

    private void waitingSendersAreNamedAndPinNothing() throws Exception {
      Traffic.send(session(), "queue://held", 1);
      List<Thread> senders = new ArrayList<>();
      for (int i = 0; i < 500; i++) {
        Session session = session();
        senders.add(
            virtual(
                () -> {
                  try {
                    session
                        .createProducer(session.createQueue("held"))
                        .send(session.createMessage());
                  } catch (JMSException interrupted) {
                    // It is how the test ends the wait.
                  }
                }));
      }
      await().until(() -> senders.stream().allMatch(each -> each.getName().contains("[sluice")));
      Session session = session();
      virtual(() -> Traffic.send(session, "queue://jobs", MESSAGES)).join();

      senders.forEach(Thread::interrupt);
      await().until(() -> senders.stream().noneMatch(Thread::isAlive));
    }

    private void aThreadForEachPollKeepsToThePermits() {
      Crowd calls = new Crowd();
      Inbox inbox = new Inbox();
      poll(
          "jobs",
          6,
          message -> {
            inbox.add(numberOf(message));
            calls.visit();
          });
      assertThat(calls.mostOf(MESSAGES)).isLessThanOrEqualTo(2);
      assertThat(inbox.numbers()).containsExactlyInAnyOrderElementsOf(numbers(MESSAGES));
    }

    private void aParkedRequesterLendsItsPermit() throws Exception {
      Semaphore replies = new Semaphore(0);
      Inbox answered = new Inbox();
      poll("service", 1, request -> replies.release());
      poll(
          "asking",
          4,
          job -> {
            try (Session session = session()) {
              Message request = session.createMessage();
              request.setJMSReplyTo(session.createQueue("replies"));
              session.createProducer(session.createQueue("service")).send(request);
            } catch (JMSException e) {
              throw new IllegalStateException(e);
            }
            replies.acquireUninterruptibly();
            answered.add(numberOf(job));
          });
      Traffic.send(session(), "queue://asking", 30);
      assertThat(answered.awaitAtLeast(30)).containsExactlyInAnyOrderElementsOf(numbers(30));
    }

    private void poll(String queue, int consumers, MessageListener listener) {
      DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
      container.setConnectionFactory(factory);
      container.setDestinationName(queue);
      container.setConcurrentConsumers(consumers);
      container.setTaskExecutor(new VirtualThreadTaskExecutor());
      container.setMaxMessagesPerTask(1);
      container.setMessageListener(listener);
      container.afterPropertiesSet();
      container.start();
    }

    private Session session() throws JMSException {
      return connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    }

    private static Thread virtual(Threads.Work work) {
      Thread thread =
          new VirtualThreadTaskExecutor()
              .getVirtualThreadFactory()
              .newThread(
                  () -> {
                    try {
                      work.run();
                    } catch (Exception e) {
                      throw new IllegalStateException(e);
                    }
                  });
      thread.start();
      return thread;
    }
  }
}
