package sluice.agent.jms;

import java.util.Arrays;
import java.util.Collections;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.AdapterLoader;
import sluice.agent.jms.instrument.Namespace;
import sluice.spi.QosRuntime;
import sluice.spi.fleet.TopicClient;

/**
 * Creates connections to a fleet's control topic, using the JMS client library that the host has.
 */
public final class TopicClients {
  public static final String CLASSIC = "org.apache.activemq.ActiveMQConnectionFactory";
  public static final String ARTEMIS =
      "org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory";
  private static final String QPID = "org.apache.qpid.jms.JmsConnectionFactory";
  private static final String ADAPTER = "sluice.agent.jms.adapter";

  private final Class<?> factory;
  private final Class<?> client;

  /**
   * Finds the classes.
   *
   * @param named the class of the factory; null for that of the provider which {@code ofHost} is
   *     from
   */
  public TopicClients(@Nullable String named, Class<?> ofHost, QosRuntime runtime)
      throws ReflectiveOperationException {
    factory =
        named != null ? Class.forName(named, false, ofHost.getClassLoader()) : usualFactory(ofHost);
    Namespace namespace =
        Stream.of(Namespace.values())
            .filter(
                each ->
                    JmsClassInfo.interfacesOf(factory, each)
                        .containsKey(each.prefix + "ConnectionFactory"))
            .findFirst()
            .orElseThrow(
                () ->
                    new ClassNotFoundException(factory.getName() + " is no JMS ConnectionFactory"));
    client =
        new AdapterLoader(ADAPTER, factory.getClassLoader(), namespace::translate, () -> runtime)
            .loadClass(ADAPTER + ".JmsTopicClient");
  }

  /** The context class loader that the provider's code expects a thread to have. */
  public @Nullable ClassLoader loader() {
    return factory.getClassLoader();
  }

  public TopicClient create() throws ReflectiveOperationException {
    return (TopicClient) client.getConstructor().newInstance();
  }

  /** Returns a connection factory, set up so that none of its threads keeps the JVM alive. */
  public Object factoryFor(String url) throws ReflectiveOperationException {
    boolean classic = factory.getName().equals(CLASSIC);
    String daemon =
        !classic
            ? ""
            : url.matches("(?i)(tcp|nio|ssl|nio\\+ssl):.*")
                ? "daemon=true"
                : url.matches("(?i)failover:.*") ? "nested.daemon=true" : "";
    String joint = url.indexOf('?', url.lastIndexOf(')') + 1) < 0 ? "?" : "&";
    Object made =
        factory
            .getConstructor(String.class)
            .newInstance(daemon.isEmpty() ? url : url + joint + daemon);
    if (classic) {
      set(made, "setAlwaysSessionAsync", false);
      set(made, "setWatchTopicAdvisories", false);
    } else if (factory.getName().equals(QPID)) {
      set(made, "setUseDaemonThread", true);
    }
    return made;
  }

  private void set(Object made, String setter, boolean value) throws ReflectiveOperationException {
    factory.getMethod(setter, boolean.class).invoke(made, value);
  }

  private static Class<?> usualFactory(Class<?> ofHost) throws ClassNotFoundException {
    String name = ofHost.getName();
    // A wrapper or a listener does not tell whose client is behind it.
    for (String each :
        name.contains(".artemis.")
            ? Collections.singletonList(ARTEMIS)
            : name.contains(".qpid.")
                ? Collections.singletonList(QPID)
                : Arrays.asList(CLASSIC, ARTEMIS, QPID)) {
      try {
        return Class.forName(each, false, ofHost.getClassLoader());
      } catch (ClassNotFoundException | NoClassDefFoundError absent) {
        // The next may be there.
      }
    }
    throw new ClassNotFoundException(
        "no JMS client is known here; name its class in fleet.control.factory");
  }
}
