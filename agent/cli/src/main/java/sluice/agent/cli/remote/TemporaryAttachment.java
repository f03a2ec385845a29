package sluice.agent.cli.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import sluice.agent.bootstrap.AgentOptions;
import sluice.agent.runtime.AttachRequest;
import sluice.agent.telemetry.StatusQuery;
import sluice.spi.host.Printable;

/**
 * Keeps Sluice in a JVM that did not have it, only observing, until this is closed or the command
 * is interrupted.
 */
public final class TemporaryAttachment implements Closeable {
  private final long pid;
  private final Thread atExit = new Thread(this::closeQuietly);
  private @Nullable Path file;
  private boolean isAttached;

  /** Changes nothing yet. */
  public TemporaryAttachment(long pid) {
    this.pid = pid;
  }

  /** Attaches Sluice, with a policy file in the target's temporary folder. */
  public synchronized void attach() throws IOException {

    Runtime.getRuntime().addShutdownHook(atExit);
    try (AttachedJvm jvm = new AttachedJvm(pid)) {
      String temporary = jvm.properties().getProperty("java.io.tmpdir", "");
      Path folder = Processes.HERE.queryFolder(pid, temporary).toPath();
      Path created = Files.createTempFile(folder, ".sluice-observe-", ".yaml");
      file = created;
      Files.write(created, "mode: observe\n".getBytes(UTF_8));
      created.toFile().setReadable(true, false); // The command may run as root.
      File asItSees = new File(StatusQuery.folder(temporary), created.getFileName().toString());
      send(jvm, AttachRequest.temporary(new AgentOptions(asItSees.getPath(), "")));
      isAttached = true;
    }
  }

  @Override
  public synchronized void close() throws IOException {
    try {
      if (isAttached) {
        isAttached = false;
        try (AttachedJvm jvm = new AttachedJvm(pid)) {
          send(jvm, AttachRequest.temporary(null));
        }
      }
    } finally {
      if (file != null) {
        Files.deleteIfExists(file);
      }
    }
  }

  private void closeQuietly() {
    try {
      close();
    } catch (IOException failure) {
      System.err.println(
          Printable.line(pid + ": Sluice is still attached: " + failure.getMessage()));
    }
  }

  private static void send(AttachedJvm jvm, AttachRequest request) throws IOException {
    jvm.loadAgent(request.toString());
    Properties answered = jvm.properties();
    if (!request.succeededIn(answered)) {
      throw new IOException(request.answerIn(answered));
    }
  }
}
