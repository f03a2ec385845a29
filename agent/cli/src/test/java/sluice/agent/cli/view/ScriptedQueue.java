package sluice.agent.cli.view;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import sluice.agent.telemetry.diagnosis.recording.Recording;
import sluice.agent.telemetry.diagnosis.recording.SendQueues;
import sluice.agent.telemetry.diagnosis.trouble.Finding;
import sluice.agent.telemetry.diagnosis.trouble.Troubles;
import sluice.spi.dispatch.Settlement;
import sluice.spi.inspect.InspectedConsumer;
import sluice.spi.inspect.InspectedQueue;
import sluice.spi.message.Address;
import sluice.spi.message.BodyField;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/** One queue whose figures follow a script, as a diagnosis sees it on a fake clock. */
final class ScriptedQueue implements InspectedQueue {
  static final int SECONDS_WATCHED = 20;

  /** A consumer's unacknowledged and acknowledged messages, each by the second. */
  private record Script(
      Client client,
      String selector,
      IntUnaryOperator unacknowledged,
      IntUnaryOperator acknowledged) {}

  record Content(Map<String, Object> properties, String body) implements MessageView {
    Content(String name, Object value) {
      this(Map.of(name, value), "");
    }

    @Override
    public Object field(String name) {
      return properties.get(name);
    }

    @Override
    public Collection<String> propertyNames() {
      return properties.keySet();
    }

    @Override
    public BodyField.Body openBody() {
      return BodyField.Body.of(body);
    }

    @Override
    public long bodyBytes() {
      return body.length();
    }

    @Override
    public int priority() {
      return 4;
    }

    @Override
    public boolean persistent() {
      return true;
    }

    @Override
    public Client producer() {
      return Client.UNKNOWN;
    }
  }

  final Address address;
  IntUnaryOperator waiting = unused -> 0;
  Content oldest = new Content(Map.of(), "");
  Content newest;
  boolean isExclusive;

  /** Whether bytes wait in the sockets of its consumers. */
  boolean isClogged;

  private final List<Script> consumers = new ArrayList<>();
  private final List<Runnable> eachSecond = new ArrayList<>();
  private int second;
  final Recording recording = new Recording(() -> SECONDS.toNanos(second));

  ScriptedQueue(Address.Kind kind, String name) {
    address = Address.of(kind, name);
  }

  static Client client(String name) {
    return new Client.Builder(name)
        .clientId(name)
        .session(name)
        .remote(InetAddress.getLoopbackAddress())
        .build();
  }

  ScriptedQueue consumer(
      String name,
      String selector,
      IntUnaryOperator unacknowledged,
      IntUnaryOperator acknowledged) {
    consumers.add(new Script(client(name), selector, unacknowledged, acknowledged));
    return this;
  }

  ScriptedQueue arrivals(String producer, int perSecond, Content content) {
    return times(perSecond, () -> recording.arrived(client(producer), address, content));
  }

  /** Deliveries that end that long after their arrival. */
  ScriptedQueue deliveries(
      String consumer,
      Address from,
      int perSecond,
      Content content,
      long bytes,
      Settlement outcome,
      long millis) {
    return times(
        perSecond,
        () ->
            recording
                .dispatched(client(consumer), from, content, bytes, 0)
                .settled(outcome, MILLISECONDS.toNanos(millis), MILLISECONDS.toNanos(20)));
  }

  List<Finding> diagnose() throws IOException {
    // The kernel's line for 127.0.0.1, port 5000, with 64 KiB to send.
    String loopback = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN ? "0100007F" : "7F000001";
    String line =
        "   0: "
            + loopback
            + ":F0B0 "
            + loopback
            + ":1388 01 00010000:00000000 00:00000000 00000000 0";
    SendQueues sockets =
        new SendQueues(List.of("  sl  local_address rem_address", isClogged ? line : "  sl"));
    recording.inspect(List.of(this::showUnlessEmpty), sockets);
    while (second < SECONDS_WATCHED) {
      second++;
      eachSecond.forEach(Runnable::run);
      recording.inspect(List.of(this::showUnlessEmpty), sockets);
    }
    recording.end();
    return Troubles.in(recording);
  }

  private void showUnlessEmpty(Consumer<InspectedQueue> reader) {
    if (waiting() > 0 || consumers().stream().anyMatch(each -> each.unacknowledged > 0)) {
      reader.accept(this);
    }
  }

  private ScriptedQueue times(int perSecond, Runnable action) {
    eachSecond.addAll(Collections.nCopies(perSecond, action));
    return this;
  }

  @Override
  public String id() {
    return address.name;
  }

  @Override
  public Address address() {
    return address;
  }

  @Override
  public boolean isDurableSubscription() {
    return false;
  }

  @Override
  public boolean isExclusive() {
    return isExclusive;
  }

  @Override
  public long waiting() {
    return waiting.applyAsInt(second);
  }

  @Override
  public long acknowledged() {
    return consumers.stream().mapToLong(each -> each.acknowledged().applyAsInt(second)).sum();
  }

  @Override
  public List<InspectedConsumer> consumers() {
    return consumers.stream()
        .map(
            each ->
                new InspectedConsumer(
                    each.client().key,
                    each.client(),
                    "/127.0.0.1:5000",
                    each.selector(),
                    each.unacknowledged().applyAsInt(second),
                    each.acknowledged().applyAsInt(second)))
        .toList();
  }

  @Override
  public void sample(int most, Consumer<MessageView> first, Consumer<MessageView> last) {
    Collections.nCopies(most, oldest).forEach(first);
    Collections.nCopies(most, newest == null ? oldest : newest).forEach(last);
  }
}
