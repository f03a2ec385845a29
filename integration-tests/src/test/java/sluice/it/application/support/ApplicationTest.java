package sluice.it.application.support;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Threads;

/** A test whose body is an application. Its arguments must be enum constants. */
@Tag(Matrix.ONCE)
@Tag(Matrix.APPLICATION)
@ExtendWith(InApplication.class)
public abstract class ApplicationTest {
  /** The application starts without the agent. */
  @Retention(RetentionPolicy.RUNTIME)
  public @interface WithoutFlag {}

  protected static final Path POLICY = Path.of(System.getProperty("policy", ""));

  private static final String WAITING = "[sluice: waiting for ";
  private static final AtomicInteger NAMES = new AtomicInteger();
  private static String inForce = "";

  /**
   * The first segment of this test's destinations, which no other test uses. A policy writes it as
   * {@code $}.
   */
  protected final String prefix = System.getProperty("application") + "t" + NAMES.incrementAndGet();

  private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();

  static {
    Awaitility.setDefaultPollInterval(Duration.ofMillis(5));
    Awaitility.setDefaultTimeout(Duration.ofSeconds(20));
  }

  /** Edits the agent's file, and waits until it is in force. */
  protected void policy(String yaml) throws Exception {
    String text = yaml.replace("$", prefix);
    if (!text.equals(inForce)) {
      long before = loads();
      Files.move(
          Files.writeString(POLICY.resolveSibling("next.yaml"), text),
          POLICY,
          StandardCopyOption.ATOMIC_MOVE);
      if (before == 0) {
        Provider.CLASSIC.factory().createConnection().close();
      }
      await()
          .untilAsserted(
              () -> assertThat(loads()).as("%s", Application.sluiceLines()).isGreaterThan(before));
      inForce = text;
    }
  }

  protected <T extends AutoCloseable> T closing(T resource) {
    opened.push(resource);
    return resource;
  }

  protected Connection connect(ConnectionFactory factory) throws JMSException {
    Connection connection = closing(factory.createConnection());
    connection.start();
    return connection;
  }

  protected Session session(Provider provider) throws JMSException {
    return session(connect(provider.factory()));
  }

  protected static Session session(Connection connection) throws JMSException {
    return connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
  }

  protected Queue queue(Session session, String name) throws JMSException {
    return session.createQueue(prefix + "." + name);
  }

  /** Sends numbered messages. */
  protected void fill(Provider provider, String queue, int count) throws JMSException {
    try (Connection connection = provider.factory().createConnection()) {
      Traffic.send(session(connection), "queue://" + prefix + "." + queue, count, 100, PERSISTENT);
    }
  }

  /** A listener that may throw, on a session of its own. */
  protected MessageConsumer listen(Connection connection, String queue, Handler handler)
      throws JMSException {
    Session session = session(connection);
    MessageConsumer consumer = session.createConsumer(queue(session, queue));
    consumer.setMessageListener(
        message -> {
          try {
            handler.handle(session, message);
          } catch (Exception e) {
            throw new IllegalStateException(e);
          }
        });
    return consumer;
  }

  /** Runs on a thread of its own. */
  protected static <T> FutureTask<T> inBackground(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Threads.start("background", task::run);
    return task;
  }

  /** The threads that are at one of Sluice's gates, as a thread dump shows them. */
  protected static List<Thread> waiting() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().contains(WAITING))
        .toList();
  }

  protected static List<Thread> awaitWaiting(int count) {
    return await().until(ApplicationTest::waiting, threads -> threads.size() == count);
  }

  void closeAll() {
    for (AutoCloseable resource; (resource = opened.poll()) != null; ) {
      try {
        resource.close();
      } catch (Exception e) {
        System.out.println("while closing: " + e);
      }
    }
  }

  private static long loads() {
    return Application.sluiceLines().stream().filter(line -> line.contains("loaded (")).count();
  }

  /** A listener's code. */
  protected interface Handler {
    void handle(Session session, Message message) throws Exception;
  }
}
