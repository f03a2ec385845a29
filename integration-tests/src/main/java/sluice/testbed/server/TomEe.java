package sluice.testbed.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;

/** Apache TomEE Plus, which embeds ActiveMQ Classic. */
final class TomEe implements Product {
  private static final String SERVER = "conf/server.xml";

  @Override
  public ProcessBuilder install(Instance instance) throws IOException {
    instance.copy("conf", "conf");
    for (String name : new String[] {"logs", "temp", "webapps"}) {
      Files.createDirectories(instance.folder.resolve(name));
    }
    instance.append(
        "bin/setenv.sh",
        "CATALINA_OPTS=\"$CATALINA_OPTS -Dtestbed.jndi=openejb:Resource/ "
            + String.join(" ", instance.jvmFlags)
            + "\"\n");
    for (String bean : new String[] {"Jobs", "Reports", "Alerts", "Results"}) {
      // TomEE takes a bean's destinationLookup for the broker's name of the queue.
      instance.append(
          "conf/system.properties",
          "\n" + bean + ".activation.destination = " + bean.toLowerCase(Locale.ROOT));
    }

    instance.replace(SERVER, "port=\"8005\"", "port=\"-1\"");
    instance.replace(
        SERVER, "port=\"8080\"", "address=\"127.0.0.1\" port=\"" + instance.httpPort + "\"");
    instance.replace(SERVER, "<Engine ", "$0backgroundProcessorDelay=\"1\" ");
    String broker =
        instance.brokerPort == 0
            ? "BrokerXmlConfig = broker:(tcp://127.0.0.1:" + Instance.freePort() + ")?useJmx=false"
            : "BrokerXmlConfig =\nServerUrl = tcp://127.0.0.1:" + instance.brokerPort;
    instance.replace(
        "conf/tomee.xml",
        "</tomee>",
        "<TransactionManager id=\"transactions\" type=\"TransactionManager\">\n"
            + ("defaultTransactionTimeout = " + instance.transactionSeconds + " seconds\n")
            + "</TransactionManager>\n"
            + "<Resource id=\"Default JMS Resource Adapter\" type=\"ActiveMQResourceAdapter\">\n"
            + broker
            + "\n</Resource>\n"
            + Instance.forEachQueue(
                "<Resource id=\"jms/$\" type=\"Queue\">\ndestination = $\n</Resource>\n")
            + "$0");
    ProcessBuilder script =
        new ProcessBuilder("sh", instance.kind.home().resolve("bin/catalina.sh").toString(), "run");
    script.environment().put("CATALINA_BASE", instance.folder.toString());
    return script;
  }

  @Override
  public String deployments() {
    return "webapps";
  }

  @Override
  public Path log(Instance instance) throws IOException {
    try (Stream<Path> logs = Files.list(instance.folder.resolve("logs"))) {
      return logs.filter(file -> file.getFileName().toString().startsWith("catalina."))
          .max(Path::compareTo)
          .orElseThrow(IllegalStateException::new);
    }
  }
}
