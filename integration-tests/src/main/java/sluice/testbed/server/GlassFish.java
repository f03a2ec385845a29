package sluice.testbed.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Eclipse GlassFish, which embeds OpenMQ. */
final class GlassFish implements Product {
  private static final String CONFIG = "domain1/config/domain.xml";
  private static final String DEFAULT_FACTORY = "jms/__defaultConnectionFactory";

  @Override
  public ProcessBuilder install(Instance instance) throws IOException {
    instance.copy("glassfish/domains/domain1", "domain1");
    instance.replace(CONFIG, "address=\"0.0.0.0\"", "address=\"127.0.0.1\"");
    instance.replace(CONFIG, "<network-listener (?![^>]*address=)", "$0address=\"127.0.0.1\" ");
    instance.replace(CONFIG, "port=\"8080\"", "port=\"" + instance.httpPort + "\"");
    instance.freePorts(CONFIG, "(?<=port=\"?)(3700|3820|3920|8686|6666|8181|4848)");
    instance.replace(
        CONFIG,
        "<transaction-service tx-log-dir=\"[^\"]*\" />",
        "<transaction-service timeout-in-seconds=\""
            + instance.transactionSeconds
            + "\"/>"
            + "<jms-service type=\"EMBEDDED\" default-jms-host=\"local\""
            + " start-args=\"-Dimq.hostname=127.0.0.1 -Dimq.jmx.hostname=127.0.0.1\">"
            + "<jms-host name=\"local\" host=\"127.0.0.1\" lazy-init=\"false\""
            + (" port=\"" + Instance.freePort() + "\"/></jms-service>"));
    instance.replace(
        CONFIG,
        "</resources>",
        Instance.forEachQueue(
                "<admin-object-resource res-adapter=\"jmsra\" res-type=\"jakarta.jms.Queue\""
                    + " jndi-name=\"jms/$\"><property name=\"Name\" value=\"$\"/>"
                    + "</admin-object-resource>")
            + "<connector-connection-pool name=\"default-pool\" resource-adapter-name=\"jmsra\""
            + " max-pool-size=\"250\" connection-definition-name=\"jakarta.jms.ConnectionFactory\"/>"
            + "<connector-resource pool-name=\"default-pool\" jndi-name=\""
            + DEFAULT_FACTORY
            + "\"/>"
            + "$0");
    instance.replace(
        CONFIG,
        "<resource-ref ref=\"jdbc/__default\" />",
        "$0<resource-ref ref=\""
            + DEFAULT_FACTORY
            + "\"/>"
            + Instance.forEachQueue("<resource-ref ref=\"jms/$\"/>"));
    instance.replace(
        CONFIG,
        "<jvm-options>-Xmx512m</jvm-options>",
        "$0"
            + instance.jvmFlags.stream()
                .map(flag -> "<jvm-options>" + flag + "</jvm-options>")
                .collect(Collectors.joining()));
    return new ProcessBuilder(
        "bash",
        instance.kind.home().resolve("glassfish/bin/asadmin").toString(),
        "start-domain",
        "--verbose",
        "--domaindir",
        instance.folder.toString(),
        "domain1");
  }

  @Override
  public String deployments() {
    return "domain1/autodeploy";
  }

  @Override
  public boolean hasSettled(Path archive) {
    String marker = Files.exists(archive) ? "_deployed" : "_undeployed";
    return Files.exists(archive.resolveSibling(archive.getFileName() + marker));
  }

  /** After some starts it writes nothing to its file, not even its own lines. */
  @Override
  public @Nullable Path log(Instance instance) {
    return null;
  }
}
