package sluice.testbed.server;

import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Open Liberty with its own messaging engine. */
final class Liberty implements Product {
  private static final String SERVER = "servers/test/";

  @Override
  public ProcessBuilder install(Instance instance) throws IOException {
    String features =
        instance.kind.isJakarta
            ? "servlet-6.0 enterpriseBeansLite-4.0 mdb-4.0 messagingServer-3.0 messagingClient-3.0"
            : "servlet-4.0 ejbLite-3.2 mdb-3.2 wasJmsServer-1.0 wasJmsClient-2.0";
    instance.append(SERVER + "jvm.options", String.join("\n", instance.jvmFlags) + "\n");
    instance.append(
        SERVER + "server.xml",
        "<server><featureManager>"
            + each(features + " jndi-1.0", "<feature>$</feature>")
            + "</featureManager>"
            + "<httpEndpoint id=\"defaultHttpEndpoint\" host=\"127.0.0.1\" httpsPort=\"-1\""
            + (" httpPort=\"" + instance.httpPort + "\"/>")
            + "<wasJmsEndpoint id=\"InboundJmsEndpoint\" host=\"127.0.0.1\" wasJmsSSLPort=\"-1\""
            + (" wasJmsPort=\"" + Instance.freePort() + "\"/>")
            + ("<transaction totalTranLifetimeTimeout=\"" + instance.transactionSeconds + "s\"/>")
            + "<messagingEngine>"
            + Instance.forEachQueue("<queue id=\"$\"/>")
            + "</messagingEngine>"
            + Instance.forEachQueue(
                "<jmsQueue id=\"$\" jndiName=\"jms/$\"><properties.wasJms queueName=\"$\"/></jmsQueue>")
            + each(
                "Jobs Reports Alerts Results",
                "<jmsActivationSpec id=\"beans/$\"><properties.wasJms/></jmsActivationSpec>")
            + "</server>");
    ProcessBuilder script =
        new ProcessBuilder(
            "sh", instance.kind.home().resolve("bin/server").toString(), "run", "test");
    script.environment().put("WLP_USER_DIR", instance.folder.toString());
    return script;
  }

  @Override
  public String deployments() {
    return SERVER + "dropins";
  }

  @Override
  public Path log(Instance instance) {
    return instance.folder.resolve(SERVER + "logs/messages.log");
  }

  private static String each(String words, String text) {
    return Stream.of(words.split(" ", -1))
        .map(word -> text.replace("$", word))
        .collect(Collectors.joining());
  }
}
