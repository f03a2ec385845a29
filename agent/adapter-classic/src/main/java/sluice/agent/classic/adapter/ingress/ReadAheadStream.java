package sluice.agent.classic.adapter.ingress;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import org.apache.activemq.transport.tcp.TcpTransport;
import sluice.agent.reflect.RequiredMembers;

/**
 * An input stream that returns the bytes read ahead during a pause, and then the socket's. It
 * replaces the input of a connection with a thread of its own, once that has been paused.
 */
final class ReadAheadStream extends InputStream {
  private static final Field INPUT = RequiredMembers.field(TcpTransport.class, "dataIn");
  private static final Field SOCKET = RequiredMembers.field(TcpTransport.class, "socket");

  private final InputStream input;
  private final Socket socket;
  private final SocketReadAhead ahead;
  private final byte[] one = new byte[1];

  /** Call it on the connection's thread, between two commands. */
  ReadAheadStream(TcpTransport transport, SocketReadAhead ahead) {
    this.input = (InputStream) RequiredMembers.read(INPUT, transport);
    this.socket = (Socket) RequiredMembers.read(SOCKET, transport);
    this.ahead = ahead;
  }

  void installIn(TcpTransport transport) {
    RequiredMembers.write(INPUT, transport, new DataInputStream(this));
  }

  void readAhead() {
    ahead.fillFrom(this::readWithoutWaiting);
  }

  @Override
  public int read() throws IOException {
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    int taken = ahead.drainTo(ByteBuffer.wrap(bytes, offset, length));
    if (taken > 0 || ahead.isCutShort()) {
      return taken > 0 ? taken : -1;
    }
    int read = input.read(bytes, offset, length);
    ahead.bypassed(read);
    return read;
  }

  /**
   * Reads what has arrived, by a read with a 1 ms timeout. Under TLS, {@code available()} does not
   * tell.
   */
  @SuppressWarnings("ByteBufferBackingArray") // The buffer wraps a whole array.
  private int readWithoutWaiting(ByteBuffer into) throws IOException {
    int timeout = socket.getSoTimeout();
    socket.setSoTimeout(1);
    try {
      int read = input.read(into.array(), into.position(), into.remaining());
      into.position(into.position() + Math.max(0, read));
      return read;
    } catch (SocketTimeoutException nothingThere) {
      return 0;
    } finally {
      socket.setSoTimeout(timeout);
    }
  }
}
