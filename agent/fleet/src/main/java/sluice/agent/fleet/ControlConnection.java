package sluice.agent.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.TopicClients;
import sluice.agent.runtime.DetectedProviders;
import sluice.controller.control.ControlMessage;
import sluice.enforcement.thread.DaemonThreads;
import sluice.policy.model.FleetSettings;
import sluice.spi.fleet.TopicClient;
import sluice.spi.host.Log;

/**
 * One JMS connection to a fleet's control topic, which reconnects by itself. One thread sends and
 * one receives. What cannot be sent soon is dropped, since the next control message replaces it.
 */
final class ControlConnection {
  private static final int OUTBOX = 4096;
  private static final long FIRST_RETRY_MILLIS = 250;
  private static final long LONGEST_RETRY_MILLIS = 5000;

  /** Ends the sender's wait when the receiver has ended. */
  private static final ControlMessage NUDGE =
      new ControlMessage("", "", "", "", 0, 0, Collections.emptyList());

  private final DetectedProviders providers;
  private final TopicClients clients;
  private final String url;
  private final FleetSettings fleet;
  private final List<String> addressees;
  private final Consumer<String> inbox;
  private final BlockingQueue<ControlMessage> outbox = new ArrayBlockingQueue<>(OUTBOX);
  private final Thread sender = DaemonThreads.create("fleet-send", this::keepConnected);
  private volatile boolean closed;
  private volatile boolean connected;
  private volatile String failure = "";

  ControlConnection(
      DetectedProviders providers,
      TopicClients clients,
      String url,
      FleetSettings fleet,
      List<String> addressees,
      Consumer<String> inbox) {
    this.providers = providers;
    this.clients = clients;
    this.url = url;
    this.fleet = fleet;
    this.addressees = addressees;
    this.inbox = inbox;
  }

  void start() {
    sender.start();
  }

  void send(ControlMessage message) {
    boolean unused = connected && outbox.offer(message);
  }

  /** Why it cannot connect. Empty while it is connected, and before the first try has ended. */
  String failure() {
    return failure;
  }

  void close() {
    closed = true;
    if (connected) {
      boolean unused = outbox.offer(NUDGE); // An interrupt would spoil the provider's own close.
    } else {
      sender.interrupt();
    }
  }

  void awaitClosed(long millis) throws InterruptedException {
    sender.join(millis);
  }

  private void keepConnected() {
    enterHost();
    for (long retry = FIRST_RETRY_MILLIS;
        !closed;
        retry = Math.min(LONGEST_RETRY_MILLIS, 2 * retry)) {
      try {
        connectAndSend();
        retry = FIRST_RETRY_MILLIS;
      } catch (Exception | LinkageError refusal) {
        // Options and the provider's own words may hold a password.
        failure =
            (url.replaceAll("[?;].*", "") + ": " + Log.reasonOf(refusal))
                .replaceAll("(?i)(password=)[^&;,)\\s]*", "$1*")
                .replaceAll("//[^/@\\s]*@", "//");
      }
      try {
        MILLISECONDS.sleep(closed ? 0 : retry);
      } catch (InterruptedException maybeClosed) {
        // The loop checks whether it is closed.
      }
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private void connectAndSend() throws Exception {
    TopicClient client = clients.create();
    try {
      client.open(
          clients.factoryFor(url), fleet.control.user, password(), fleet.topic(), addressees);
      outbox.clear();
      failure = "";
      connected = true;
      AtomicBoolean ended = new AtomicBoolean();
      DaemonThreads.create("fleet-receive", () -> receive(client, ended)).start();
      while (!closed && !ended.get()) {
        ControlMessage message = outbox.take();
        if (message != NUDGE) {
          client.send(message.to, message.toString());
        }
      }
    } finally {
      connected = false;
      client.close();
    }
  }

  private void receive(TopicClient client, AtomicBoolean ended) {
    enterHost();
    try {
      for (String text; !closed && (text = client.receive()) != null; ) {
        inbox.accept(text);
      }
    } catch (Exception | LinkageError connectionLost) {
      // The sender connects again, and tells if it cannot.
    } finally {
      ended.set(true);
      boolean unused = outbox.offer(NUDGE);
    }
  }

  private void enterHost() {
    providers.markThreadAsOwn();
    Thread.currentThread().setContextClassLoader(clients.loader());
  }

  /** Reads the password afresh for each try, so that it can be changed. */
  private @Nullable String password() throws IOException {
    Path file = fleet.control.passwordFile;
    try {
      return file == null
          ? null
          : new String(Files.readAllBytes(file), UTF_8).replaceFirst("\\R\\z", "");
    } catch (IOException unreadable) {
      throw new IOException("cannot read the password file " + file, unreadable);
    }
  }
}
