package sluice.perf.micro;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.perf.support.Policies;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * A message of 200 bytes whose properties are in a map, as a broker has them once it has read one.
 */
public final class Probe implements OutboundMessage {
  static final Address ADDRESS = Address.of(Address.Kind.QUEUE, "load.test");

  final Map<String, Object> properties = new HashMap<>(Map.of("kind", "routine"));
  int inFlight;

  /** What the policies that match ask of a message. */
  public enum Need {
    /** So much is spare that few messages read the clock. */
    NOTHING,
    /** A limit with no burst: as any rate at which one message takes over 100 microseconds. */
    CLOCK,
    /** A second policy reads a property, so the consumer also has a window. */
    SELECTOR
  }

  /** So many policies, of which one matches, and one more if a selector is needed. */
  static PolicySnapshot policy(int count, Need need) {
    String text =
        "capacity: {dispatch: 100 GB/s}\npolicies:\n  - {when: {destination: load.>}, importance: low"
            + (need == Need.CLOCK ? ", limit: {bandwidth: 100 GB/s, burst: 1 B, per: client}" : "")
            + "}\n"
            + (need == Need.SELECTOR ? Policies.SELECTING : "")
            + Policies.others(count - 1);
    return PolicyReader.read(Path.of("qos.yaml"), path -> FileContent.of(text.getBytes(UTF_8)));
  }

  static Client client() {
    return new Client.Builder(Thread.currentThread().getName()).user("consumer").build();
  }

  @Override
  public @Nullable Object field(String name) {
    return properties.get(name);
  }

  @Override
  public long bodyBytes() {
    return 200;
  }

  @Override
  public long wireBytes() {
    return 300;
  }

  @Override
  public int backlog() {
    return 1;
  }

  @Override
  public long waitedMicros() {
    return 0;
  }

  @Override
  public int inFlight(boolean auto) {
    return inFlight;
  }

  @Override
  public int priority() {
    return 4;
  }

  @Override
  public boolean persistent() {
    return false;
  }

  @Override
  public Client producer() {
    return Client.UNKNOWN;
  }
}
