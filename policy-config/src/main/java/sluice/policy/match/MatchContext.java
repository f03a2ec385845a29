package sluice.policy.match;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * Everything that a policy can match on except the message itself: the operation, client, address,
 * link, agent name and active conditions.
 */
public final class MatchContext {
  public final Operation operation;
  public final Client client;
  public final Address address;
  final String node;
  final List<String> groups;
  final Set<String> holding;
  final @Nullable String link;

  /**
   * Creates a context that is on no link. The client's groups are its roles plus the file's {@code
   * groups} that list its user. {@code holding} names the active conditions.
   */
  public MatchContext(
      Operation operation,
      Client client,
      Address address,
      String node,
      Map<String, List<NamePattern>> groups,
      Set<String> holding) {
    this(operation, client, address, node, groupsOf(client, groups), holding, null);
  }

  private MatchContext(
      Operation operation,
      Client client,
      Address address,
      String node,
      List<String> groups,
      Set<String> holding,
      @Nullable String link) {
    this.operation = operation;
    this.client = client;
    this.address = address;
    this.node = node;
    this.groups = groups;
    this.holding = holding;
    this.link = link;
  }

  public MatchContext at(Address other) {
    return new MatchContext(operation, client, other, node, groups, holding, link);
  }

  public MatchContext onLink(String name) {
    return new MatchContext(operation, client, address, node, groups, holding, name);
  }

  private static List<String> groupsOf(Client client, Map<String, List<NamePattern>> defined) {
    List<String> groups = new ArrayList<>(client.roles);
    String user = client.user;
    if (user != null) {
      defined.forEach(
          (name, members) -> {
            if (members.stream().anyMatch(member -> member.matches(user))) {
              groups.add(name);
            }
          });
    }
    return ImmutableLists.copyOf(groups);
  }
}
