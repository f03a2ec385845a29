package sluice.perf.application;

import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;
import sluice.perf.support.ApplicationJvm;
import sluice.testbed.Clients;

/** An application that answers as soon as it has done what its arguments name. */
public final class Starter {
  private Starter() {}

  public static void main(String[] arguments) throws Exception {
    switch (arguments[0]) {
      case "compile" -> compile();
      case "send" -> FirstMessage.send(arguments[1]);
      default -> {}
    }
    System.out.print(ApplicationJvm.ANSWER);
    System.out.println(0);
    System.exit(0);
  }

  /** The compiler's classes come from the application's loader, so the agent looks at each. */
  private static void compile() throws IOException {
    Path folder = Files.createTempDirectory("sluice-");
    Path source = Files.writeString(folder.resolve("A.java"), "class A {}");
    ToolProvider.getSystemJavaCompiler()
        .run(null, null, null, "-cp", folder.toString(), source.toString());
    for (Path made : List.of(source, folder.resolve("A.class"), folder)) {
      Files.delete(made);
    }
  }

  /** A class of its own, so that the other runs load none that names JMS. */
  private static final class FirstMessage {
    static void send(String url) throws JMSException {
      Session session = new Clients().session(url, null);
      session.createProducer(session.createTopic("first")).send(session.createMessage());
    }
  }
}
