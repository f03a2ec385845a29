package sluice.testbed.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.testbed.Clients;
import sluice.testbed.Jvm;
import sluice.testbed.Threads;

/**
 * An application that floods the topic {@code shared.NAME} at the broker of its first argument,
 * with its second as the name. Each line of input pauses it or lets it go on. It ends by returning
 * from {@code main}, so a thread of the agent's that is no daemon would show.
 */
public final class Sharer {
  public static final int BYTES = 2000;

  private static volatile boolean paused;
  private static volatile boolean ended;

  private Sharer() {}

  /** Starts one with the agent. Takes null for none. */
  public static Jvm launch(@Nullable Path policy, String name, String url) throws IOException {
    List<String> command = new ArrayList<>();
    if (policy != null) {
      command.add("-javaagent:" + Jvm.agentJar() + "=policy=" + policy + ",name=" + name);
    }
    Collections.addAll(
        command,
        "-XX:TieredStopAtLevel=1",
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
        "-cp",
        System.getProperty("java.class.path"),
        Sharer.class.getName(),
        url,
        name);
    return new Jvm(Jvm.ownHome(), command);
  }

  public static void main(String[] arguments) throws Exception {
    try (Clients clients = new Clients()) {
      Session session = clients.session(arguments[0], null);
      MessageProducer producer =
          session.createProducer(session.createTopic("shared." + arguments[1]));
      producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
      Thread flood =
          Threads.start(
              "flood",
              () -> {
                while (!ended) {
                  if (paused) {
                    MILLISECONDS.sleep(5);
                  } else {
                    BytesMessage message = session.createBytesMessage();
                    message.writeBytes(new byte[BYTES]);
                    producer.send(message);
                  }
                }
              });
      BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String line; (line = input.readLine()) != null; ) {
        paused = line.equals("pause");
      }
      ended = true;
      flood.join();
    }
  }
}
