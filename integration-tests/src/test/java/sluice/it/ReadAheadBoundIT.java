package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Session;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;
import sluice.testbed.Threads;

/**
 * A paused producer is still read once the memory for reading ahead is used up. One connection
 * would take minutes to reach its own bound, so a crowd uses up the bound for all connections.
 */
@Tag(Matrix.ARTEMIS)
@Tag(Matrix.SLOW)
class ReadAheadBoundIT extends BrokerTest {
  private static final int BODY_BYTES = 4000;

  /** How long a JMS client waits for the broker in {@code close}. */
  private static final int CLOSE_MILLIS = 15_000;

  private final List<SocketChannel> sockets = new ArrayList<>();
  private Broker broker;
  private Inbox inbox;

  @BeforeEach
  void useUpTheReadAhead() throws Exception {
    broker =
        start(
            Matrix.broker()
                .withHeap("96m")
                .withPolicy(
                    "policies: [{when: {operation: publish, topic: paced.>},"
                        + " limit: {rate: 1/h, per: destination}}]"));
    inbox = Inbox.of(clients.session(broker.nativeUrl(), null), "topic://paced.feed");
    for (int i = 0; i < 100; i++) {
      SocketChannel socket = connectStomp();
      for (int number = 0; number < 60; number++) {
        socket.write(stompSend("paced.crowd", number));
      }
    }
  }

  @AfterEach
  void closeSockets() throws IOException {
    for (SocketChannel socket : sockets) {
      socket.close();
    }
    sockets.clear();
  }

  @Test
  void whatIsInTheProducersOwnBufferArrivesWhenItCloses() throws Exception {
    SocketChannel socket = connectStomp();
    socket.setOption(StandardSocketOptions.SO_SNDBUF, 64 * 1024);
    int count = sendUntilBuffersAreFull(socket);
    assertThat(inbox.size()).as("those that were let through").isLessThan(count);

    closeLikeAJmsClient(socket);

    inbox.awaitAll(count);
    Jvm status = Jvm.command("status", broker.jvm().pid());
    status.awaitExit();
    assertThat(String.join(" ", status.output())).contains("32 KiB a second");
  }

  /** Without a window, a CORE producer can run ahead as an OpenWire one does. */
  @ParameterizedTest
  @ValueSource(strings = {"tcp://%s", "core://%s?producerWindowSize=-1"})
  void aJmsProducerGoesOnWhateverItsLimit(String url) throws Exception {
    Session session =
        clients.session(url.formatted(Broker.LOOPBACK + ":" + broker.port("tcp")), null);
    Threads.start(
        "producer",
        () -> Traffic.send(session, "topic://paced.feed", 2000, BODY_BYTES, NON_PERSISTENT));

    broker.jvm().awaitLine("32 KiB a second", 0);
    int before = inbox.awaitAtLeast(1).size();
    assertThat(inbox.awaitAtLeast(before + 20)).hasSizeLessThan(1000);

    broker.reload("mode: observe");
    inbox.awaitAll(2000);
  }

  /** Returns how many whole messages the socket took. */
  private static int sendUntilBuffersAreFull(SocketChannel socket) throws IOException {
    int count = 0;
    socket.configureBlocking(false);
    try (Selector selector = Selector.open()) {
      socket.register(selector, SelectionKey.OP_WRITE);
      ByteBuffer frame = stompSend("paced.feed", 0);
      while (socket.write(frame) > 0 || selector.select(key -> {}, 500) > 0) {
        if (!frame.hasRemaining()) {
          frame = stompSend("paced.feed", ++count);
        }
      }
    }
    socket.configureBlocking(true);
    return count;
  }

  /** Waits a while for the broker to close its side, and then discards what is still unsent. */
  private static void closeLikeAJmsClient(SocketChannel socket) throws IOException {
    try (socket) {
      socket.setOption(StandardSocketOptions.SO_LINGER, 0);
      socket.shutdownOutput();
      socket.socket().setSoTimeout(CLOSE_MILLIS);
      socket.socket().getInputStream().readAllBytes();
    } catch (SocketTimeoutException stillOpen) {
      // The client gives up.
    }
  }

  private SocketChannel connectStomp() throws IOException {
    SocketChannel socket =
        SocketChannel.open(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), broker.port("tcp")));
    sockets.add(socket);
    socket.write(UTF_8.encode("CONNECT\naccept-version:1.2\nhost:x\n\n\0"));
    while (socket.socket().getInputStream().read() > 0) {}
    return socket;
  }

  private static ByteBuffer stompSend(String topic, int number) {
    ByteArrayOutputStream frame = new ByteArrayOutputStream();
    frame.writeBytes(
        ("SEND\ndestination:" + topic + "\ncontent-length:" + BODY_BYTES + "\n\n").getBytes(UTF_8));
    frame.writeBytes(Traffic.body(number, BODY_BYTES));
    frame.write(0);
    return ByteBuffer.wrap(frame.toByteArray());
  }
}
