package sluice.testbed.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** WildFly with its full profile, which embeds Artemis. */
final class WildFly implements Product {
  private static final String CONFIG = "configuration/standalone-full.xml";

  @Override
  public ProcessBuilder install(Instance instance) throws IOException {
    Path bin = instance.kind.home().resolve("bin");
    instance.copy("standalone", ".");
    Files.copy(bin.resolve("standalone.conf"), instance.folder.resolve("standalone.conf"));
    instance.append(
        "standalone.conf",
        "\nJAVA_OPTS=\"$JAVA_OPTS " + String.join(" ", instance.jvmFlags) + "\"\n");
    instance.replace(CONFIG, "\\$\\{jboss.http.port:8080}", String.valueOf(instance.httpPort));
    instance.freePorts(CONFIG, "(?<=[\":])(8009|8443|3528|3529|9990|9993|4712|4713)(?=[\"}])");
    instance.replace(CONFIG, "scan-interval=\"5000\"", "scan-interval=\"200\"");
    instance.replace(
        CONFIG,
        "<coordinator-environment ",
        "$0default-timeout=\"" + instance.transactionSeconds + "\" ");
    instance.replace(
        CONFIG,
        "<jms-queue name=\"DLQ\"",
        Instance.forEachQueue("<jms-queue name=\"$\" entries=\"java:/jms/$\"/>") + "$0");
    if (instance.brokerPort != 0) {
      useRemoteBroker(instance);
    }
    ProcessBuilder script =
        new ProcessBuilder(
            "sh",
            bin.resolve("standalone.sh").toString(),
            "--server-config=standalone-full.xml",
            "-Djboss.server.base.dir=" + instance.folder);
    script.environment().put("RUN_CONF", instance.folder.resolve("standalone.conf").toString());
    return script;
  }

  @Override
  public String deployments() {
    return "deployments";
  }

  @Override
  public Path log(Instance instance) {
    return instance.folder.resolve("log/server.log");
  }

  private static void useRemoteBroker(Instance instance) throws IOException {
    instance.replace(
        CONFIG, "<in-vm-connector ", "<remote-connector name=\"far\" socket-binding=\"far\"/>$0");
    instance.replace(
        CONFIG, "connectors=\"in-vm\" transaction=", "connectors=\"far\" transaction=");
    instance.replace(
        CONFIG,
        "</socket-binding-group>",
        "<outbound-socket-binding name=\"far\"><remote-destination host=\"127.0.0.1\" port=\""
            + instance.brokerPort
            + "\"/></outbound-socket-binding>$0");
  }
}
