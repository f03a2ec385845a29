package sluice.it.fault;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.qpid.jms.message.JmsMessage;

/** The messages of one destination. All of a message follows from its number and its size. */
final class Feed {
  private static final int LARGE_BYTES = 150_000;
  private static final int FLOOD_BYTES = 16_000;
  private static final int URGENT = 2;

  final String destination;
  final List<Account> accounts;
  private final int mostWaiting;
  private final boolean grouped;
  private final boolean withLarge;
  private final AtomicInteger numbers = new AtomicInteger();

  Feed(
      String destination, int mostWaiting, boolean grouped, boolean withLarge, String... accounts) {
    this.destination = destination;
    this.mostWaiting = mostWaiting;
    this.grouped = grouped;
    this.withLarge = withLarge;
    this.accounts = Stream.of(accounts).map(Account::new).toList();
  }

  static int numberOf(Message message) throws JMSException {
    return message.getIntProperty("number");
  }

  static boolean isIntact(Message message) throws JMSException {
    int number = numberOf(message);
    byte[] body = new byte[message.getIntProperty("size")];
    return message instanceof BytesMessage bytes
        && bytes.readBytes(body) == body.length
        && bytes.readBytes(new byte[1]) <= 0
        && Arrays.equals(body, body(number, body.length))
        && tenantOf(number).equals(message.getStringProperty("tenant"));
  }

  /** A flood is of the most important messages, which Sluice does not keep from filling a store. */
  Message next(Session session, boolean flood) throws JMSException {
    int number = numbers.getAndIncrement();
    SplittableRandom random = new SplittableRandom(number);
    int size =
        flood
            ? FLOOD_BYTES
            : random.nextInt(2000) == 0 && withLarge ? LARGE_BYTES : random.nextInt(50, 500);
    BytesMessage message = session.createBytesMessage();
    message.writeBytes(body(number, size));
    message.setIntProperty("number", number);
    message.setIntProperty("size", size);
    message.setIntProperty(
        "level", flood || random.nextInt(10) == 0 ? URGENT : random.nextInt(URGENT));
    message.setStringProperty("tenant", tenantOf(number));
    if (size == LARGE_BYTES && message instanceof JmsMessage) {
      message.setBooleanProperty("largeAmqp", true);
    }
    if (grouped && random.nextBoolean()) {
      message.setStringProperty("JMSXGroupID", "g" + random.nextInt(40));
    }
    return message;
  }

  static boolean isLargeAndSentByAmqp(Message message) throws JMSException {
    return message.propertyExists("largeAmqp");
  }

  boolean isFull() {
    return accounts.stream().anyMatch(account -> account.due() >= mostWaiting);
  }

  private static String tenantOf(int number) {
    return "t" + number % 7 * (number % 3);
  }

  /** Small ones are half zeros, so that compressing them pays. */
  private static byte[] body(int number, int size) {
    byte[] noise = new byte[size < FLOOD_BYTES ? size / 2 : size];
    new SplittableRandom(~number).nextBytes(noise);
    return Arrays.copyOf(noise, size);
  }
}
