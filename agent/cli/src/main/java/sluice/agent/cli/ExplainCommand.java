package sluice.agent.cli;

import static java.util.Objects.requireNonNull;

import java.io.PrintWriter;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import sluice.agent.text.JsonWriter;
import sluice.policy.match.ClientName;
import sluice.policy.match.DescribedMessage;
import sluice.policy.model.Link;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.UnitParser;
import sluice.policy.resolve.PolicyResolver;
import sluice.spi.host.Printable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.IpAddresses;
import sluice.spi.message.MessageView;
import sluice.spi.message.NameSyntax;
import sluice.spi.message.Operation;

/**
 * The {@code explain} command: shows the settings that a described message would get, and which
 * policy gave each.
 */
@Command(
    name = "explain",
    sortOptions = false,
    description = "Show the settings for one message, and which policy gave each.")
final class ExplainCommand extends PolicyCommand {
  @Option(
      names = "--operation",
      description = "publish, subscribe (the default), query or archive.")
  Operation operation = Operation.SUBSCRIBE;

  @Option(
      names = "--destination",
      paramLabel = "NAME",
      description = "Where it was sent: a queue or a topic.")
  @Nullable String destination;

  @Option(names = "--topic", paramLabel = "NAME", description = "The topic that it was sent to.")
  @Nullable String topic;

  @Option(
      names = "--queue",
      paramLabel = "NAME",
      description = "The queue that it was sent to; beside one of the above, the consumer's own.")
  @Nullable String queue;

  @Option(
      names = "--delimiter",
      paramLabel = "CHAR",
      description = "Artemis's wildcard delimiter, if it is not a dot.")
  char delimiter = '.';

  @Option(
      names = "--single-word",
      paramLabel = "CHAR",
      description = "Artemis's wildcard for one word, if it is not *.")
  char singleWord = '*';

  @Option(
      names = "--any-words",
      paramLabel = "CHAR",
      description = "Artemis's wildcard for any words, if it is not #.")
  char anyWords = '#';

  @Option(names = "--temporary", description = "The destination is temporary.")
  boolean temporary;

  @Option(names = "--user", paramLabel = "NAME", description = "The client's user.")
  @Nullable String user;

  @Option(
      names = "--group",
      paramLabel = "NAME",
      description = "A role that the broker gives the user. Repeatable.")
  List<String> roles = new ArrayList<>();

  @Option(names = "--client-id", paramLabel = "ID", description = "The client's id.")
  @Nullable String clientId;

  @Option(names = "--session", paramLabel = "ID", description = "The provider's session id.")
  @Nullable String session;

  @Option(names = "--remote", paramLabel = "IP", description = "The client's address.")
  @Nullable String remote;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "The broker's port that the client uses.")
  int port;

  @Option(names = "--bridge", paramLabel = "NAME", description = "The client is this bridge.")
  @Nullable String bridge;

  @Option(names = "--link", paramLabel = "NAME", description = "The client is on this link.")
  @Nullable String link;

  @Option(names = "--node", paramLabel = "NAME", description = "The agent's name.")
  String node = "";

  @Option(
      names = "--condition",
      paramLabel = "NAME",
      description = "This condition holds. Repeatable.")
  Set<String> holding = new LinkedHashSet<>();

  @Option(
      names = "--producer",
      paramLabel = "NAME",
      description = "At dispatch: the user who published it.")
  @Nullable String producer;

  @Option(names = "--size", paramLabel = "SIZE", description = "The body's size, such as 16KB.")
  String size = "0";

  @Option(
      names = "--age",
      paramLabel = "TIME",
      description = "How long it has waited, such as 10min.")
  @Nullable String age;

  @Option(
      names = "--property",
      paramLabel = "NAME=VALUE",
      description =
          "A property or header. Numbers, true and false are typed; 'quotes' make text."
              + " Repeatable.")
  Map<String, String> properties = new LinkedHashMap<>();

  @Override
  void run(PolicySnapshot file, PrintWriter out) {
    holding.forEach(
        name -> requireKnown("condition", name, file.conditions.stream().map(each -> each.name)));
    PolicySnapshot snapshot = file.whileHolding(holding);
    Address address = address(true);
    Explanation actual = explain(snapshot, address);
    Explanation observed =
        snapshot.ifEnforced == null ? null : explain(snapshot.ifEnforced, address);
    Explanation literal = explain(snapshot.withObserved(), address(false));
    boolean isAmbiguous =
        !literal.matched().equals((observed == null ? actual : observed).matched());
    if (json) {
      JsonWriter all = actual.json().put("ifEnforced", observed == null ? null : observed.json());
      out.println(isAmbiguous ? all.put("ifNotMqtt", literal.json()) : all);
      return;
    }

    actual.lines().forEach(line -> out.println(Printable.line(line)));
    if (observed != null) {
      out.println("if what is observed were enforced:");
      observed.lines().forEach(line -> out.println("  " + Printable.line(line)));
    }
    if (isAmbiguous) {
      out.println(
          "that is for MQTT, whose topic the broker calls "
              + Printable.quoted(address.name)
              + "; for a name that keeps its slashes:");
      literal.lines().forEach(line -> out.println("  " + Printable.line(line)));
    }
  }

  private Explanation explain(PolicySnapshot snapshot, Address address) {
    Operation resolvedAs = operation == Operation.ARCHIVE ? Operation.PUBLISH : operation;
    PolicyResolver resolver =
        link == null
            ? new PolicyResolver(snapshot, node, resolvedAs, client(), address)
            : PolicyResolver.onLink(
                linkNamed(link, snapshot), snapshot, node, resolvedAs, client(), address);
    MessageView message =
        new DescribedMessage(
                properties,
                bytes(),
                operation == Operation.ARCHIVE,
                new Client.Builder("").user(producer).build())
            .aged(ageNanos());
    return new Explanation(
        snapshot, resolvedAs, resolver.link(), resolver.effectiveSettings(message));
  }

  /** The address that the broker makes of the options, perhaps with slashes taken for MQTT's. */
  private Address address(boolean prefersMqtt) {
    if (destination != null && topic != null) {
      throw wrongUsage("Give --destination or --topic, not both");
    }
    String sentTo = topic != null ? topic : destination != null ? destination : queue;
    if (sentTo == null) {
      throw wrongUsage("Give --destination, --queue or --topic");
    }
    Address.Kind kind =
        topic != null
            ? Address.Kind.TOPIC
            : destination != null ? Address.Kind.EITHER : Address.Kind.QUEUE;
    NameSyntax syntax =
        new NameSyntax(delimiter, singleWord, anyWords, NameSyntax.InnerDelimiter.ESCAPED);
    ClientName name = new ClientName(sentTo);
    Address address = name.toAddress(kind, prefersMqtt && name.mayBeMqtt(kind), syntax);
    if (queue != null && kind != Address.Kind.QUEUE) {
      Address own = new ClientName(queue).toAddress(Address.Kind.QUEUE, false, syntax);
      address = address.through(own.consumerQueue != null ? own.consumerQueue : own.name);
    }
    return temporary ? address.asTemporary() : address;
  }

  private Client client() {
    InetAddress from = remote == null ? null : IpAddresses.literalAddress(remote);
    if (remote != null && from == null) {
      throw wrongUsage("--remote takes an IP address, not " + Printable.quoted(remote));
    }
    Client.Builder client =
        new Client.Builder("")
            .user(user)
            .clientId(clientId)
            .session(session)
            .bridge(bridge)
            .remote(from)
            .port(port);
    roles.forEach(client::role);
    return client.build();
  }

  private Link linkNamed(String name, PolicySnapshot snapshot) {
    Map<String, Link> links = new LinkedHashMap<>();
    snapshot.links.forEach(each -> links.put(each.name, each));
    requireKnown("link", name, links.keySet().stream());
    return requireNonNull(links.get(name));
  }

  private long ageNanos() {
    try {
      return age == null ? 0 : UnitParser.nanosBetween(age, "1 ms", "8760 h");
    } catch (IllegalArgumentException e) {
      throw wrongUsage("--age: " + e.getMessage());
    }
  }

  private long bytes() {
    try {
      return UnitParser.bytes(size.matches("\\d+") ? size + " B" : size);
    } catch (IllegalArgumentException e) {
      throw wrongUsage("--size: " + e.getMessage());
    }
  }
}
