package sluice.agent.telemetry.diagnosis.recording;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The TCP connections of this machine on which bytes wait to be sent, as Linux lists them. That
 * tells a full link from a slow consumer, whose client still reads all that it is sent.
 */
public final class SendQueues {
  /** Less is only on its way. */
  private static final int LEAST_BYTES = 8192;

  private final Set<InetSocketAddress> peers = new HashSet<>();

  /** Reads the lines of {@code /proc/net/tcp} and {@code /proc/net/tcp6}. */
  public SendQueues(List<String> lines) throws IOException {
    for (String line : lines) {
      // Number, local address, remote address, state, and bytes to send and to read.
      String[] columns = line.trim().split("[ :]+", 9);
      if (Character.isDigit(columns[0].charAt(0))
          && Long.parseLong(columns[6], 16) >= LEAST_BYTES) {
        peers.add(new InetSocketAddress(addressOf(columns[3]), Integer.parseInt(columns[4], 16)));
      }
    }
  }

  /** None on other systems. */
  public static SendQueues ofThisMachine() throws IOException {
    List<String> lines = new ArrayList<>();
    for (Path table : Arrays.asList(Paths.get("/proc/net/tcp"), Paths.get("/proc/net/tcp6"))) {
      if (Files.isReadable(table)) {
        lines.addAll(Files.readAllLines(table));
      }
    }
    return new SendQueues(lines);
  }

  boolean hasUnsentBytes(@Nullable InetAddress peer, int port) {
    return peer != null && peers.contains(new InetSocketAddress(peer, port));
  }

  /** The kernel prints each four bytes as a number, in the machine's own byte order. */
  private static InetAddress addressOf(String hex) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(hex.length() / 2).order(ByteOrder.nativeOrder());
    for (int at = 0; at < hex.length(); at += 8) {
      bytes.putInt(Integer.parseUnsignedInt(hex.substring(at, at + 8), 16));
    }
    return InetAddress.getByAddress(bytes.array());
  }
}
