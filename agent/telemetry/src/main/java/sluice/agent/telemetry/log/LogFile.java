package sluice.agent.telemetry.log;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** One log that is being written. It holds whole intervals only. */
final class LogFile implements Closeable {
  /**
   * The byte that is locked. It is past the end of any file, because on Windows a lock keeps
   * readers out.
   */
  private static final long LOCKED_BYTE = Long.MAX_VALUE - 1;

  final Path path;
  final long baseMillis;

  /** Not a channel, which an interrupt from the host would close. */
  private final RandomAccessFile file;

  private long size;

  /** Fails if the file exists. */
  LogFile(Path path, long baseMillis) throws IOException {
    this.path = path;
    this.baseMillis = baseMillis;
    file = new RandomAccessFile(Files.createFile(path).toFile(), "rw");
    try {
      file.getChannel().tryLock(LOCKED_BYTE, 1, false);
    } catch (IOException noLocksHere) {
      // Another JVM may then delete it, and a new one is begun.
    }
  }

  /** Whether a running JVM writes that log. */
  static boolean isInUse(Path path) {
    try (FileChannel channel = FileChannel.open(path, StandardOpenOption.WRITE)) {
      return channel.tryLock(LOCKED_BYTE, 1, false) == null;
    } catch (OverlappingFileLockException inThisJvm) {
      return true;
    } catch (IOException unknown) {
      return false;
    }
  }

  long size() {
    return size;
  }

  /** Appends all of the bytes or none. */
  void append(byte[] bytes) throws IOException {
    try {
      file.seek(size);
      file.write(bytes);
      size += bytes.length;
    } catch (IOException failure) {
      file.setLength(size);
      throw failure;
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
    if (size == 0) {
      Files.deleteIfExists(path);
    }
  }
}
