package sluice.testbed.host;

import static java.util.Collections.emptyList;
import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.qpid.server.SystemLauncher;
import org.apache.qpid.server.SystemLauncherListener;
import org.apache.qpid.server.model.Broker;
import org.apache.qpid.server.model.Exchange;
import org.apache.qpid.server.model.Queue;
import org.apache.qpid.server.model.SystemConfig;
import org.apache.qpid.server.virtualhost.QueueManagingVirtualHost;
import org.jspecify.annotations.Nullable;

/**
 * An embedded Qpid Broker-J that knows nothing of Sluice. It makes each queue when it is first
 * used. A queue whose name begins with {@code priority.}, {@code sorted.}, {@code lvq.} or {@code
 * grouped.} is of that kind, by the property {@code key} or the message group. One that begins with
 * {@code retried.} makes a dead letter in {@code dead} at the second failure.
 *
 * <p>Its settings: {@code topics}, the names of fanout exchanges, separated by spaces; {@code
 * type}, the virtual host's store; and {@code roles}, whose users must then log in with their names
 * as passwords.
 */
public final class QpidHost extends SystemLauncherListener.DefaultSystemLauncherListener
    implements Host.Store {
  private @Nullable SystemConfig<?> system;

  private QpidHost() {}

  public static void main(String[] arguments) throws Exception {
    Map<String, String> settings = Host.settings(arguments);
    // Without this, the memory store refuses persistent messages.
    System.setProperty("qpid.tests.mms.messagestore.persistence", "true");
    Path data = Files.createDirectories(Paths.get(requireNonNull(settings.get("data"))));
    Path file = data.resolve("broker.json");
    new ObjectMapper().writeValue(file.toFile(), configuration(settings));

    QpidHost host = new QpidHost();
    SystemLauncher launcher = new SystemLauncher(host);
    launcher.startup(
        map(
            "type",
            "Memory",
            "initialConfigurationLocation",
            file.toUri().toString(),
            "startupLoggedToSystemOut",
            false,
            "context",
            map("qpid.work_dir", data.toString())));
    for (String topic : topicsOf(settings).split(" ", -1)) {
      if (host.virtualHost().getChildByName(Exchange.class, topic) == null) {
        host.virtualHost().createChild(Exchange.class, map("name", topic, "type", "fanout"));
      }
    }
    Host.serve(
        host.broker()::getUsedDirectMemorySize,
        host,
        host::count,
        words -> {
          throw new IllegalArgumentException("this host takes no commands");
        },
        launcher::shutdown);
  }

  @Override
  public void onContainerResolve(SystemConfig<?> resolved) {
    system = resolved;
  }

  @Override
  public long bytes() {
    return virtualHost().getTotalDepthOfQueuesBytes();
  }

  @Override
  public boolean isFull() {
    return virtualHost().isOverTargetSize();
  }

  private long count(String name, boolean purge) {
    Queue<?> queue = virtualHost().getChildByName(Queue.class, name);
    if (purge) {
      queue.clearQueue();
    }
    return queue.getQueueDepthMessages();
  }

  private Broker<?> broker() {
    return (Broker<?>) requireNonNull(system).getContainer();
  }

  private QueueManagingVirtualHost<?> virtualHost() {
    return (QueueManagingVirtualHost<?>) broker().findDefautVirtualHostNode().getVirtualHost();
  }

  private static Map<String, Object> configuration(Map<String, String> settings)
      throws IOException {
    URI connector = URI.create(requireNonNull(settings.get("connectors")));
    String type = settings.getOrDefault("type", "Memory");
    Map<String, String> roles =
        settings.containsKey("roles") ? Host.roles(settings.get("roles")) : emptyMap();
    List<Object> users = new ArrayList<>();
    List<Object> groups = new ArrayList<>();
    roles.forEach(
        (user, role) -> {
          users.add(map("name", user, "type", "managed", "password", user));
          groups.add(
              map(
                  "name",
                  role,
                  "type",
                  "ManagedGroup",
                  "groupmembers",
                  singletonList(map("name", user, "type", "ManagedGroupMember"))));
        });

    Map<String, Object> host =
        map(
            "type",
            type,
            "nodeAutoCreationPolicies",
            destinations(topicsOf(settings).replace(' ', '|')));
    return map(
        "name", "host",
        "modelVersion", "8.0",
        "authenticationproviders",
            singletonList(
                users.isEmpty()
                    ? map("name", "login", "type", "Anonymous")
                    : map(
                        "name",
                        "login",
                        "type",
                        "Plain",
                        "secureOnlyMechanisms",
                        emptyList(),
                        "users",
                        users)),
        "groupproviders",
            singletonList(map("name", "roles", "type", "ManagedGroupProvider", "groups", groups)),
        "ports",
            singletonList(
                map(
                    "name",
                    "amqp",
                    "port",
                    connector.getPort(),
                    "bindingAddress",
                    connector.getHost(),
                    "authenticationProvider",
                    "login",
                    "virtualhostaliases",
                    Arrays.asList(
                        map("name", "byHost", "type", "hostnameAlias"),
                        map("name", "unnamed", "type", "defaultAlias")))),
        "virtualhostnodes",
            singletonList(
                map(
                    "name",
                    "default",
                    "type",
                    type.equals("Memory") ? type : "JSON",
                    "defaultVirtualHostNode",
                    true,
                    "virtualHostInitialConfiguration",
                    new ObjectMapper().writeValueAsString(host))));
  }

  private static String topicsOf(Map<String, String> settings) {
    return settings.getOrDefault("topics", "news");
  }

  private static List<Object> destinations(String topics) {
    List<Object> all = new ArrayList<>();

    all.add(onFirstUse("priority[.].*", map("type", "priority")));
    all.add(onFirstUse("sorted[.].*", map("type", "sorted", "sortKey", "key")));
    all.add(onFirstUse("lvq[.].*", map("type", "lvq", "lvqKey", "key")));
    all.add(onFirstUse("grouped[.].*", map("messageGroupType", "STANDARD")));
    all.add(
        onFirstUse(
            "retried[.].*",
            map("maximumDeliveryAttempts", 2, "alternateBinding", map("destination", "dead"))));
    all.add(onFirstUse("(?!(" + topics + "|amq[.].*)$).+", map()));
    return all;
  }

  private static Map<String, Object> onFirstUse(String names, Map<String, Object> attributes) {
    return map(
        "pattern",
        names,
        "nodeType",
        "Queue",
        "attributes",
        attributes,
        "createdOnPublish",
        true,
        "createdOnConsume",
        true);
  }

  private static Map<String, Object> map(Object... keysAndValues) {
    Map<String, Object> map = new LinkedHashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      map.put((String) keysAndValues[i], keysAndValues[i + 1]);
    }
    return map;
  }
}
