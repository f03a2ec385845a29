package sluice.agent.telemetry.diagnosis.recording;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.TrafficListener;
import sluice.enforcement.metrics.MessageSampler;
import sluice.spi.dispatch.Settlement;
import sluice.spi.inspect.BrokerInspector;
import sluice.spi.inspect.InspectedQueue;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/**
 * All that is known of a broker's traffic over one stretch of time: its queues at each inspection,
 * and the messages that passed the gates. It is read only after {@link #end}.
 *
 * <p>Gates take its lock under the broker's, so it calls nothing of the broker's while it holds
 * that.
 */
public final class Recording implements TrafficListener {
  /** A message that is acknowledged within this time of its arrival has not suffered. */
  private static final long PROMPT_NANOS = SECONDS.toNanos(1);

  private static final int MOST_QUEUES = 2000;
  private static final int MOST_SESSIONS = 5000;
  private static final int SAMPLE_SIZE = 100;
  private static final int SMALLEST_BACKLOG = 10;
  private static final int SAMPLES_PER_INSPECTION = 5;

  /** The keys of at most this many messages a second are read at the gates. */
  private static final int READINGS_PER_SECOND = 1000;

  private final LongSupplier clock;
  private final long startNanos;
  private long endNanos;
  private boolean ended;
  private long readings;
  private long messages;

  private final Allowance entries = new Allowance();

  /** By the destination's name, and then by the client. */
  private final Map<String, Map<String, ArrivalRecord>> arrivals = new HashMap<>();

  private final Map<String, KeyCounts> arrivedKeys = new HashMap<>();

  // By the queue's name.
  private final Map<String, DeliveryRecord> byQueue = new HashMap<>();
  private final Map<String, KeyCounts> promptKeys = new HashMap<>();
  private final Map<String, MessageSampler> promptSamplers = new HashMap<>();

  /** By the session and the queue's name. */
  private final Map<List<String>, DeliveryRecord> bySession = new HashMap<>();

  /** Only the thread that inspects uses it. */
  private Map<String, QueueHistory> queues = Collections.emptyMap();

  public Recording(LongSupplier clock) {
    this.clock = clock;
    startNanos = clock.getAsLong();
  }

  /** The name of the queue that a consumer takes such a message from, or else of its topic. */
  public static String queueNameOf(Address address) {
    return address.consumerQueue != null ? address.consumerQueue : address.name;
  }

  @Override
  public void arrived(Client producer, Address address, MessageView message) {
    int weight =
        address.isTemporary() || address.isReserved() ? 0 : countArrival(producer, address);
    if (weight > 0) {
      countKeys(arrivedKeys, address.name, MessageKey.of(message), weight);
    }
  }

  @Override
  public @Nullable Outcome dispatched(
      Client consumer, Address address, MessageView message, long bytes, long waitedNanos) {
    Object count = message.field("JMSXDeliveryCount");
    Delivery delivery =
        new Delivery(
            address, count instanceof Number ? ((Number) count).intValue() : 1, waitedNanos);
    if (!delivery.begin(consumer, bytes)) {
      return null;
    }
    if (delivery.weight > 0) {
      delivery.keys = MessageKey.of(message);
    }
    return delivery;
  }

  /** Adds one look at every queue. One thread at a time may call, with no lock of the broker's. */
  public void inspect(List<BrokerInspector> brokers, SendQueues sockets) {
    Map<String, QueueHistory> present = new LinkedHashMap<>();
    List<QueueHistory> sampled = new ArrayList<>();
    for (BrokerInspector broker : brokers) {
      broker.inspect(
          queue -> {
            QueueHistory history = queues.get(queue.id());
            if (history != null || present.size() < MOST_QUEUES) {
              long now = clock.getAsLong();
              history = history != null ? history : new QueueHistory(queue, now);
              history.add(queue, sockets, now);
              present.put(queue.id(), history);
              if (wantsSample(history) && sampled.size() < SAMPLES_PER_INSPECTION) {
                sampled.add(history);
                sample(queue, history);
              }
            }
          });
    }
    queues = present;
  }

  /** Stops recording. What is settled later is ignored. */
  public synchronized void end() {
    ended = true;
    endNanos = clock.getAsLong();
  }

  /** Frees its memory, since unsettled deliveries keep the recording itself alive. */
  public synchronized void discard() {
    ended = true;
    Stream.of(arrivals, arrivedKeys, byQueue, promptKeys, promptSamplers, bySession)
        .forEach(Map::clear);
    queues = Collections.emptyMap();
  }

  public double seconds() {
    return Math.max(1, endNanos - startNanos) / 1e9;
  }

  /** How many arrivals and dispatches it has seen, or acknowledgements if those are more. */
  public long messages() {
    // A backlog that is in a prefetch already moves without passing a gate.
    return Math.max(
        messages,
        queues().stream().mapToLong(queue -> Math.round(queue.rate() * queue.seconds())).sum());
  }

  /** Whether there were more queues, clients or values than it had room for. */
  public boolean isIncomplete() {
    return entries.wasShort() || queues.size() >= MOST_QUEUES;
  }

  /** The queues and subscriptions that held messages at the end, but for the broker's own. */
  public List<QueueHistory> queues() {
    return queues.values().stream()
        .filter(queue -> !queue.address.isReserved())
        .collect(Collectors.toList());
  }

  /** One record for each queue that has dispatched. */
  public Collection<DeliveryRecord> deliveriesByQueue() {
    return byQueue.values();
  }

  /** One record for each session and queue. */
  public Collection<DeliveryRecord> deliveriesBySession() {
    return bySession.values();
  }

  public @Nullable DeliveryRecord deliveriesTo(ConsumerHistory consumer, QueueHistory queue) {
    return bySession.get(Arrays.asList(String.valueOf(consumer.client().session), queue.name()));
  }

  /** The destination whose messages the queue gets, which for a virtual topic's is another. */
  public Address sourceOf(QueueHistory queue) {
    DeliveryRecord deliveries = byQueue.get(queue.name());
    return deliveries != null ? deliveries.address : queue.address;
  }

  /** One record for each client that has sent to the queue. */
  public Collection<ArrivalRecord> producersOf(QueueHistory queue) {
    return arrivals.getOrDefault(sourceOf(queue).name, Collections.emptyMap()).values();
  }

  /** Whether most of the queue's oldest messages are in message groups. */
  public boolean isGrouped(QueueHistory queue) {
    KeyCounts oldest = queue.oldest;
    return oldest != null
        && 2 * oldest.besides(MessageKey.GROUP, KeyCounts.ABSENT) > oldest.messages();
  }

  /** The minorities that wait behind the queue's backlog, by the likeliest key first. */
  public List<Minority> minoritiesIn(QueueHistory queue) {
    KeyCounts oldest = queue.oldest;
    KeyCounts newest = queue.newest;
    if (oldest == null || newest == null) {
      return new ArrayList<>();
    }
    KeyCounts none = new KeyCounts(entries);
    KeyCounts arrived = arrivedKeys.getOrDefault(sourceOf(queue).name, none);
    KeyCounts prompt = promptKeys.getOrDefault(queue.name(), none);
    List<Minority> found = new ArrayList<>();
    Stream.of(oldest, newest, arrived)
        .flatMap(counts -> counts.keys().stream())
        .distinct()
        .forEach(
            key -> {
              Minority minority = Minority.by(key, oldest, newest, arrived, prompt);
              if (minority != null) {
                found.add(minority);
              }
            });
    found.sort(Minority.LIKELIEST);
    return found;
  }

  private static boolean wantsSample(QueueHistory queue) {
    return (queue.oldest == null || queue.oldest.messages() == 0)
        && queue.seconds() >= 1
        && queue.messages() >= SMALLEST_BACKLOG
        && !queue.consumers().isEmpty()
        && !queue.address.isReserved();
  }

  private void sample(InspectedQueue queue, QueueHistory history) {
    List<Map<MessageKey, Object>> oldest = new ArrayList<>();
    List<Map<MessageKey, Object>> newest = new ArrayList<>();
    queue.sample(
        SAMPLE_SIZE,
        message -> oldest.add(MessageKey.of(message)),
        message -> newest.add(MessageKey.of(message)));
    history.oldest = countsOf(oldest);
    history.newest = countsOf(newest);
  }

  private synchronized KeyCounts countsOf(List<Map<MessageKey, Object>> sample) {
    KeyCounts counts = new KeyCounts(entries);
    sample.forEach(message -> counts.add(message, 1));
    return counts;
  }

  /** Returns for how many messages this one's keys are to be read; 0 if they are not. */
  private synchronized int countArrival(Client producer, Address address) {
    Map<String, ArrivalRecord> producers =
        ended ? null : entries.entryOf(arrivals, address.name, HashMap::new);
    ArrivalRecord record =
        producers == null
            ? null
            : entries.entryOf(
                producers, producer.key, MOST_SESSIONS, () -> new ArrivalRecord(producer));
    if (record == null) {
      return 0;
    }
    messages++;
    record.messages++;
    return withinReadings(record.sampler.next(clock));
  }

  private int withinReadings(int weight) {
    if (weight == 0
        || readings > READINGS_PER_SECOND * (1 + (clock.getAsLong() - startNanos) / 1e9)) {
      return 0;
    }
    readings++;
    return weight;
  }

  private synchronized void countKeys(
      Map<String, KeyCounts> byName, String name, Map<MessageKey, Object> keys, int weight) {
    KeyCounts counts = ended ? null : entries.entryOf(byName, name, () -> new KeyCounts(entries));
    if (counts != null) {
      counts.add(keys, weight);
    }
  }

  /** One message's stay with one consumer. */
  private final class Delivery implements Outcome {
    private final Address address;
    private final int deliveryCount;
    private final long waitedNanos;
    private final List<DeliveryRecord> records = new ArrayList<>(2);
    private boolean hasFailed;
    int weight;
    volatile Map<MessageKey, Object> keys = Collections.emptyMap();

    Delivery(Address address, int deliveryCount, long waitedNanos) {
      this.address = address;
      this.deliveryCount = deliveryCount;
      this.waitedNanos = Math.max(0, waitedNanos);
    }

    /** Returns whether it is recorded. */
    boolean begin(Client consumer, long bytes) {
      String queue = address.isTemporary() ? "" : queueNameOf(address);
      synchronized (Recording.this) {
        if (ended || address.isReserved()) {
          return false;
        }
        messages++;
        Supplier<DeliveryRecord> fresh = () -> new DeliveryRecord(consumer, address);
        keep(entries.entryOf(byQueue, queue, fresh));
        keep(
            entries.entryOf(
                bySession,
                Arrays.asList(String.valueOf(consumer.session), queue),
                MOST_SESSIONS,
                fresh));
        records.forEach(record -> record.noteDispatch(bytes, deliveryCount));
        MessageSampler sampler =
            waitedNanos < PROMPT_NANOS
                ? entries.entryOf(promptSamplers, queue, MessageSampler::new)
                : null;
        weight = sampler == null ? 0 : withinReadings(sampler.next(clock));
        return true;
      }
    }

    private void keep(@Nullable DeliveryRecord record) {
      if (record != null) {
        records.add(record);
      }
    }

    @Override
    public void settled(Settlement outcome, long atConsumerNanos, long workNanos) {
      long totalNanos = waitedNanos + atConsumerNanos;
      synchronized (Recording.this) {
        if (!ended && outcome == Settlement.FAILED) {
          records.forEach(record -> record.noteFailure(workNanos, hasFailed));
          hasFailed = true;
        } else if (!ended && outcome == Settlement.ACKNOWLEDGED) {
          records.forEach(
              record ->
                  record.noteAcknowledgement(
                      workNanos, atConsumerNanos, totalNanos, deliveryCount == 1 && !hasFailed));
          if (weight > 0 && totalNanos < PROMPT_NANOS) {
            countKeys(promptKeys, queueNameOf(address), keys, weight);
          }
        }
      }
    }
  }
}
