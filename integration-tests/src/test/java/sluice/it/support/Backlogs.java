package sluice.it.support;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.numberOf;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Builds backlogs of numbered messages, and says what order they should come out in. */
public final class Backlogs {
  private static final int PER_COMMIT = 40;

  private Backlogs() {}

  /** Sends in transactions, which is quick for persistent messages too. */
  public static void fill(
      Connection connection,
      String destination,
      int count,
      int bytes,
      int deliveryMode,
      Traffic.Touch touch)
      throws JMSException {
    try (Session session = connection.createSession(true, Session.SESSION_TRANSACTED)) {
      Traffic.send(
          session,
          destination,
          count,
          bytes,
          deliveryMode,
          (message, number) -> {
            touch.apply(message, number);
            if (number % PER_COMMIT == 0) {
              session.commit();
            }
          });
      session.commit();
    }
  }

  /** Gives the property {@code urgent} to the chosen messages. */
  public static Traffic.Touch urgentIf(IntPredicate chosen) {
    return (message, number) -> message.setBooleanProperty("urgent", chosen.test(number));
  }

  /** The chosen numbers in order, then the rest. */
  public static List<Integer> chosenFirst(int count, IntPredicate chosen) {
    return IntStream.concat(
            IntStream.range(0, count).filter(chosen),
            IntStream.range(0, count).filter(chosen.negate()))
        .boxed()
        .toList();
  }

  /**
   * Each message came once, and each class in order; no more than {@code slack} others came before
   * the last chosen one.
   */
  public static void assertOvertook(
      List<Integer> received, int count, IntPredicate chosen, int slack) {
    List<Integer> urgent = received.stream().filter(chosen::test).toList();
    List<Integer> rest = received.stream().filter(number -> !chosen.test(number)).toList();
    assertThat(Stream.concat(urgent.stream(), rest.stream()).toList())
        .isEqualTo(chosenFirst(count, chosen));
    assertThat(received.indexOf(urgent.get(urgent.size() - 1)))
        .as("the place of the last urgent message")
        .isLessThan(urgent.size() + slack);
  }

  /** Takes a backlog in transactions. */
  public static List<Integer> drain(Session transacted, MessageConsumer consumer, int count)
      throws JMSException {
    List<Integer> received = new ArrayList<>();
    while (received.size() < count) {
      received.add(numberOf(Traffic.next(consumer)));
      if (received.size() % PER_COMMIT == 0) {
        transacted.commit();
      }
    }
    transacted.commit();
    return received;
  }
}
