package sluice.policy.parser;

import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import sluice.policy.match.DescribedMessage;
import sluice.policy.model.SourceLocation;
import sluice.policy.model.TrafficDescription;
import sluice.spi.host.Printable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.IpAddresses;

/**
 * Reads descriptions of the traffic to simulate, from any number of files and command-line options.
 * Each method throws a {@link PolicyException} if anything is wrong.
 */
public final class WorkloadReader {
  public static final int MAX_CLASSES = 200;
  public static final int MAX_CLIENTS = 1000;
  private static final int MAX_KEYS = 1_000_000;
  private static final long MAX_BYTES = 10_000_000_000L;
  private static final long USUAL_HEADER_BYTES = 100;
  private static final int CLIENT_BYTES = 150;

  private final List<TrafficDescription> classes = new ArrayList<>();
  private final Set<String> names = new HashSet<>();
  private final ParseMemoryLimit memoryLimit = new ParseMemoryLimit();

  public List<TrafficDescription> classes() {
    return Collections.unmodifiableList(classes);
  }

  public void addFile(Path file) {
    FileContent content = FileContent.read(file);
    String failure = content.failure();
    if (failure != null) {
      throw new PolicyException(new SourceLocation(file.toString(), 0), failure);
    }
    addText(file.toString(), content.text());
  }

  /** Adds the text of a load file. {@code origin} names it in errors. */
  public void addText(String origin, String yaml) {
    if (yaml.trim().isEmpty()) {
      throw new PolicyException(
          new SourceLocation(origin, 1), "the file is empty; a load needs 'classes'");
    }
    new YamlSection(new YamlFile(origin, yaml, memoryLimit).root(), "classes")
        .require("classes")
        .each(Function.identity())
        .forEach(this::add);
  }

  /** Adds one entry of {@code classes}, with its braces or without. */
  public void addEntry(String origin, String yaml) {
    addText(origin, "classes: " + (yaml.trim().startsWith("{") ? yaml : "{" + yaml + "}"));
  }

  private void add(YamlValue value) {
    if (classes.size() == MAX_CLASSES) {
      throw value.error("a load has at most " + MAX_CLASSES + " classes");
    }
    YamlSection entry =
        new YamlSection(
            value,
            "name topic queue rate arrivals size headers persistent properties keys producers producer consumers user group client-id remote port work");
    Address address = address(value, entry);
    String name = entry.readOr(address.name, "name", YamlValue::text);
    if (!names.add(name)) {
      throw value.error("two classes are called " + Printable.quoted(name) + "; give one a 'name'");
    }
    long bytes = size(entry.require("size"));
    classes.add(
        new TrafficDescription(
            name,
            address,
            entry.require("rate").as(UnitParser::messagesPerSecond),
            entry.readOr(false, "arrivals", kind -> kind.word("random", "steady").equals("steady")),
            new DescribedMessage(
                entry.named("properties", YamlValue::longText),
                bytes,
                entry.readOr(false, "persistent", is -> is.word("true", "false").equals("true")),
                Client.UNKNOWN),
            Math.max(1, bytes + entry.readOr(USUAL_HEADER_BYTES, "headers", WorkloadReader::size)),
            entry.named("keys", count -> count.wholeNumber(1, MAX_KEYS)),
            producers(value, entry, name),
            consumers(value, entry),
            entry.readOr(0L, "work", work -> work.nanos("0 ms", "1 h"))));
  }

  private static Address address(YamlValue value, YamlSection entry) {
    String topic = entry.read("topic", YamlValue::text);
    String queue = entry.read("queue", YamlValue::text);
    if (topic != null) {
      entry.refuse("queue", "a class has a 'topic' or a 'queue', not both");
      return Address.of(Address.Kind.TOPIC, topic);
    }
    if (queue == null) {
      throw value.error("a class needs a 'topic' or a 'queue'");
    }
    return Address.of(Address.Kind.QUEUE, queue);
  }

  private static List<Client> producers(YamlValue value, YamlSection entry, String name) {
    String user = entry.read("producer", YamlValue::text);
    List<Client> producers = new ArrayList<>();
    for (int left = clients(entry, "producers"); left > 0; left--) {
      value.charge(CLIENT_BYTES + 2L * name.length());
      producers.add(new Client.Builder(left + " of " + name).user(user).build());
    }
    return producers;
  }

  private static List<Client> consumers(YamlValue value, YamlSection entry) {
    String user = entry.read("user", YamlValue::text);
    String id = entry.read("client-id", YamlValue::text);
    InetAddress remote = entry.parse("remote", WorkloadReader::ip);
    int port = entry.readOr(0, "port", number -> number.wholeNumber(1, 65_535));
    List<String> roles =
        entry.readOr(Collections.<String>emptyList(), "group", all -> all.each(YamlValue::text));
    int count = clients(entry, "consumers");
    List<Client> consumers = new ArrayList<>();
    for (int number = 1; number <= count; number++) {
      Client.Builder client =
          new Client.Builder(Arrays.asList(number, user, remote, port, roles).toString())
              .user(user)
              .clientId(id == null || count == 1 ? id : id + "-" + number)
              .remote(remote)
              .port(port);
      roles.forEach(client::role);
      Client consumer = client.build();
      value.charge(CLIENT_BYTES + 2L * consumer.key.length() + 4L * roles.size());
      consumers.add(consumer);
    }
    return consumers;
  }

  private static int clients(YamlSection entry, String key) {
    return entry.readOr(1, key, count -> count.wholeNumber(1, MAX_CLIENTS));
  }

  private static long size(YamlValue value) {
    long bytes = value.as(UnitParser::bytes);
    if (bytes > MAX_BYTES) {
      throw value.error("a size is at most 10 GB");
    }
    return bytes;
  }

  private static InetAddress ip(String text) {
    InetAddress address = IpAddresses.literalAddress(text);
    if (address == null) {
      throw new IllegalArgumentException("write one IP address, such as 192.0.2.7");
    }
    return address;
  }
}
