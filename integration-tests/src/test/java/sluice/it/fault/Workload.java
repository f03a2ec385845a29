package sluice.it.fault;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.qpid.jms.message.JmsMessage;
import sluice.it.support.Matrix;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/** Clients that keep a backlog of persistent messages up, whatever happens to their connections. */
final class Workload implements AutoCloseable {

  private static final int LARGEST_BATCH = 40;

  /** Consumers leave after about this many batches, with messages in their buffers. */
  private static final int BATCHES_PER_CONSUMER = 200;

  final Feed orders;
  final Feed groups;
  final Feed news = new Feed("topic://run.news", 200, false, true, "pushed", "pulled");
  final List<Client> senders = new ArrayList<>();
  final List<Client> receivers = new ArrayList<>();

  /** Counts the broker's crashes. */
  final AtomicInteger life = new AtomicInteger();

  volatile boolean floods;
  private final AtomicInteger amqpConnections = new AtomicInteger();
  private final Ways queueConsumerWays;

  /** The consumers of the two queues take the second ways, which may lead to another broker. */
  Workload(Ways ways, Ways queueConsumerWays, Layout layout) throws JMSException {
    this.queueConsumerWays = queueConsumerWays;
    boolean withLarge = layout.carriesLargeMessages();
    orders = new Feed("queue://run.orders", 700, false, withLarge, "run.orders");
    groups = new Feed("queue://run.groups", 300, layout.carriesGroups(), withLarge, "run.groups");
    for (Account subscription : news.accounts) {
      try (Connection connection = ways.connect(subscription.name, false)) {
        consumer(connection.createSession(false, Session.AUTO_ACKNOWLEDGE), news, subscription);
      }
    }
    receivers.add(
        new Client(
            "orders", () -> queueConsumerWays.connect(null, false), receiving(orders, 0, true)));
    receivers.add(
        new Client(
            "orders-amqp",
            queueConsumerWays::connectByAmqp,
            receiving(orders, 0, true, this::amqpEra)));
    receivers.add(
        new Client(
            "groups", () -> queueConsumerWays.connect(null, false), receiving(groups, 0, false)));
    receivers.add(
        new Client(
            "groups-too",
            () -> queueConsumerWays.connect(null, false),
            receiving(groups, 0, true)));
    receivers.add(
        new Client("pushed", () -> ways.connect("pushed", false), receiving(news, 0, true)));
    receivers.add(
        new Client("pulled", () -> ways.connect("pulled", true), receiving(news, 1, true)));
    senders.add(new Client("to-orders", () -> ways.connect(null, false), sending(orders, true)));
    senders.add(new Client("to-orders-singly", ways::connectByAmqp, sending(orders, false)));
    senders.add(new Client("to-groups", ways::connectToSharedThreads, sending(groups, true)));
    senders.add(new Client("to-news", () -> ways.connect(null, false), sending(news, true)));
    senders.add(new Client("noise", () -> ways.connect(null, false), this::makeNoise));
  }

  List<Account> accounts() {
    return Stream.of(orders, groups, news).flatMap(feed -> feed.accounts.stream()).toList();
  }

  List<Client> clients() {
    return Stream.concat(senders.stream(), receivers.stream()).toList();
  }

  /** The persistent messages that the broker has confirmed, each counted once. */
  int sent() {
    return Stream.of(orders, groups, news)
        .mapToInt(feed -> feed.accounts.get(0).sentSoFar().cardinality())
        .sum();
  }

  /** Adds a consumer of both queues that never asks for a message, and that no relay cuts off. */
  void keepDemandAt(String brokerUrl) {
    receivers.add(
        new Client(
            "idle",
            new ActiveMQConnectionFactory(brokerUrl + "?jms.prefetchPolicy.all=0")
                ::createConnection,
            (connection, goesOn) -> {
              Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
              for (Feed feed : List.of(orders, groups)) {
                consumer(session, feed, feed.accounts.get(0));
              }
              while (goesOn.getAsBoolean()) {
                connection.getMetaData(); // Throws once the connection has failed.
                MILLISECONDS.sleep(20);
              }
            }));
  }

  void allowRepeatsInQueues() {
    Stream.of(orders, groups).forEach(feed -> feed.accounts.forEach(Account::allowRepeats));
  }

  /** A consumer that takes all that it is given, and acknowledges nothing. */
  Client hoard(AtomicInteger taken) {
    return new Client(
        "hoarder",
        () -> queueConsumerWays.connect(null, false),
        (connection, goesOn) -> {
          int began = era();
          Account account = orders.accounts.get(0);
          MessageConsumer consumer =
              consumer(
                  connection.createSession(false, Session.CLIENT_ACKNOWLEDGE), orders, account);
          while (goesOn.getAsBoolean()) {
            taken.addAndGet(receive(consumer, account, began) == null ? 0 : 1);
          }
        });
  }

  @Override
  public void close() {
    clients().forEach(Client::stop);
  }

  private Client.Work sending(Feed feed, boolean transacted) {
    return (connection, goesOn) -> {
      Session session = connection.createSession(transacted, Session.AUTO_ACKNOWLEDGE);
      MessageProducer producer =
          session.createProducer(Clients.destination(session, feed.destination));
      while (goesOn.getAsBoolean()) {
        boolean flood = floods && feed == orders;
        if (!flood && feed.isFull()) {
          MILLISECONDS.sleep(10);
        } else if (transacted) {
          sendBatch(session, producer, feed, flood);
        } else {
          Message message = feed.next(session, flood);
          int number = Feed.numberOf(message);
          producer.send(message);
          feed.accounts.forEach(account -> account.sent(number));
          MILLISECONDS.sleep(10);
        }
      }
    };
  }

  /** If the commit fails, its messages may come or not. */
  private static void sendBatch(Session session, MessageProducer producer, Feed feed, boolean flood)
      throws JMSException {
    List<Integer> batch = new ArrayList<>();
    // KahaDB frees nothing after a transaction that a full store has blocked halfway.
    for (int left = flood ? 1 : 1 + random(LARGEST_BATCH); left > 0; left--) {
      Message message = feed.next(session, flood);
      batch.add(Feed.numberOf(message));
      producer.send(message);
    }
    if (random(50) == 0) {
      feed.accounts.forEach(account -> batch.forEach(account::withdrawn));
      session.rollback();
    } else {
      session.commit();
      feed.accounts.forEach(account -> batch.forEach(account::sent));
    }
  }

  /**
   * KahaDB can bring back a message whose note of a delivery it meets after the acknowledgement.
   */
  private int replays() {
    return Matrix.kind().isArtemis() ? 0 : life.get();
  }

  private int era() {
    return life.get();
  }

  /** Artemis does not count a delivery whose AMQP connection was lost before any word of it. */
  private int amqpEra() {
    return Matrix.kind().isArtemis() ? -amqpConnections.incrementAndGet() : era();
  }

  private Client.Work receiving(Feed feed, int line, boolean transacted) {
    return receiving(feed, line, transacted, this::era);
  }

  private Client.Work receiving(Feed feed, int line, boolean transacted, IntSupplier era) {
    Account account = feed.accounts.get(line);
    return (connection, goesOn) -> {
      int began = era.getAsInt();
      int replays = replays();
      Session session =
          connection.createSession(
              transacted, transacted ? Session.SESSION_TRANSACTED : Session.CLIENT_ACKNOWLEDGE);
      MessageConsumer consumer = consumer(session, feed, account);
      while (goesOn.getAsBoolean() && random(BATCHES_PER_CONSUMER) != 0) {
        List<Integer> batch = new ArrayList<>();
        Message last = null;
        for (Message next;
            batch.size() < LARGEST_BATCH / 2 && (next = receive(consumer, account, began)) != null;
            last = next) {
          batch.add(Feed.numberOf(next));
        }
        if (last != null && transacted && random(50) == 0) {
          session.rollback();
          batch.forEach(account::rolledBack);
        } else if (last != null) {
          batch.forEach(account::acknowledged);
          if (transacted) {
            session.commit();
            batch.forEach(number -> account.committed(number, replays));
          } else {
            last.acknowledge();
          }
        }
      }
    };
  }

  private Message receive(MessageConsumer consumer, Account account, int era) throws JMSException {
    Message message = consumer.receive(300);
    if (message != null) {
      if (!Feed.isIntact(message)) {
        account.corrupted(Feed.numberOf(message));
      }
      account.delivered(
          Feed.numberOf(message),
          message.getJMSRedelivered(),
          isNeverMarked(message) ? amqpEra() : era);
    }
    return message;
  }

  /** Artemis sends a large AMQP message to an AMQP consumer without its count of deliveries. */
  private static boolean isNeverMarked(Message message) throws JMSException {
    return Matrix.kind().isArtemis()
        && message instanceof JmsMessage
        && Feed.isLargeAndSentByAmqp(message);
  }

  private static MessageConsumer consumer(Session session, Feed feed, Account account)
      throws JMSException {
    Destination destination = Clients.destination(session, feed.destination);
    return destination instanceof Topic topic
        ? session.createDurableSubscriber(topic, account.name)
        : session.createConsumer(destination);
  }

  /** What the policy drops, and a browser. Neither is accounted for. */
  private void makeNoise(Connection connection, BooleanSupplier goesOn)
      throws JMSException, InterruptedException {
    Session listening = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    listening.createConsumer(listening.createTopic("noise")).setMessageListener(message -> {});
    Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    MessageProducer producer = session.createProducer(session.createTopic("noise"));
    producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
    for (int i = 0; i < 300 && goesOn.getAsBoolean(); i++) {
      Message message = session.createTextMessage("noise");
      message.setIntProperty("level", i % 3);
      producer.send(message);
      MILLISECONDS.sleep(10);
    }
    try (QueueBrowser browser = session.createBrowser(session.createQueue("run.groups"))) {
      // The client can wait for ever on a connection that has failed.
      connection.setExceptionListener(failure -> Threads.start("end of a browse", browser::close));
      Enumeration<?> messages = browser.getEnumeration();
      for (int i = 0; i < 10 && goesOn.getAsBoolean() && messages.hasMoreElements(); i++) {
        messages.nextElement();
      }
    }
  }

  private static int random(int bound) {
    return ThreadLocalRandom.current().nextInt(bound);
  }
}
