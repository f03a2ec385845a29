package sluice.agent.telemetry.diagnosis.trouble;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.diagnosis.recording.ArrivalRecord;
import sluice.agent.telemetry.diagnosis.recording.QueueHistory;
import sluice.agent.telemetry.diagnosis.recording.Recording;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/** Finds one producer that sends more than a queue's consumers take, so that the others wait. */
final class FloodingProducer {
  /** How many times the next producer's rate a flood is at least. */
  private static final int LEAST_LEAD = 5;

  private FloodingProducer() {}

  /**
   * Looks for a flood.
   *
   * @param leastOthers how many other producers it takes to show what is usual
   */
  static @Nullable Finding in(QueueHistory queue, Recording recording, int leastOthers) {
    if (queue.waitSeconds() < Words.LONG_WAIT_SECONDS) {
      return null;
    }
    Collection<ArrivalRecord> clients = recording.producersOf(queue);
    // A user stays the same when its client connects again, and may have several.
    Finding byUser =
        clients.stream().allMatch(each -> each.producer.user != null)
            ? among(
                clients,
                client -> String.valueOf(client.user),
                "user",
                queue,
                recording,
                leastOthers)
            : null;
    return byUser != null
        ? byUser
        : among(clients, client -> client.key, "client", queue, recording, leastOthers);
  }

  private static @Nullable Finding among(
      Collection<ArrivalRecord> clients,
      Function<Client, String> nameOf,
      String per,
      QueueHistory queue,
      Recording recording,
      int leastOthers) {
    List<List<ArrivalRecord>> senders =
        new ArrayList<>(
            clients.stream()
                .collect(Collectors.groupingBy(each -> nameOf.apply(each.producer)))
                .values());
    senders.sort(Comparator.comparingLong(sender -> -messagesOf(sender)));
    if (senders.size() <= leastOthers) {
      return null;
    }
    Client flooder = senders.get(0).get(0).producer;
    double flood = messagesOf(senders.get(0)) / recording.seconds();
    double next = messagesOf(senders.get(1)) / recording.seconds();
    double others = messagesOf(clients) / recording.seconds() - flood;
    // Half of the room that the others leave, so that the backlog drains.
    double limit = Math.ceil(Math.max(1.5 * next, (queue.rate() - others) / 2));
    double load = (limit + others) / queue.rate();
    // Under the broker's flow control, a flood is no faster than the consumers.
    boolean overloads = flood + others >= 0.9 * queue.rate();
    if (flooder.peer || flood < LEAST_LEAD * next || !overloads || load > 0.9) {
      return null;
    }
    Address source = recording.sourceOf(queue);
    // Its own work, and the few messages that queue by chance. The limit spaces the flood evenly,
    // so
    // only the others come by chance, into the room that it leaves.
    double chanceLoad = others / (queue.rate() - limit);
    double after =
        Words.TRANSIT_SECONDS + queue.workSeconds() + 1.5 / (1 - chanceLoad) / queue.rate();
    return new Finding("flooding-producer")
        .title(
            "One producer floods "
                + Words.place(queue.address)
                + ", and the others' messages wait behind its own")
        .evidence(
            "Producer "
                + Words.client(flooder)
                + " sends "
                + Words.rate(flood)
                + ". The other "
                + (senders.size() - 1)
                + " send "
                + Words.rate(others)
                + " together.")
        .evidence(PlainBacklog.size(queue))
        .policy(
            Words.policyName("no flood in", queue.address),
            "operation: publish, destination: " + Words.pattern(source.name),
            "limit: {rate: " + (long) limit + "/s, per: " + per + "}")
        .gain("The others' messages", queue.waitSeconds(), after)
        .caution("The flooding producer's sends will wait; none is dropped.")
        .caution(
            "The present backlog takes about "
                + Words.time(queue.waitSeconds() / (1 - load))
                + " to drain first.");
  }

  private static long messagesOf(Collection<ArrivalRecord> records) {
    return records.stream().mapToLong(ArrivalRecord::messages).sum();
  }
}
