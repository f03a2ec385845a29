package sluice.agent.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.agent.cli.remote.Processes;
import sluice.agent.cli.view.CureText;
import sluice.agent.cli.view.DiagnosisView;
import sluice.agent.telemetry.diagnosis.Diagnosis;
import sluice.agent.telemetry.sample.Sample;

/** The {@code doctor} command: watches a broker, and says what is wrong and what would cure it. */
@Command(
    name = "doctor",
    description =
        "Watch a broker, then say what is wrong and which policy lines would cure it. Changes no traffic.")
final class DoctorCommand extends DiagnosingCommand {
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "PID",
      description = "The JVM's process id. Default: this user's only broker.")
  @Nullable Long pid;

  @Option(names = "--for", paramLabel = "TIME", description = "How long to watch. Default: 20s.")
  String time = "20s";

  @Option(
      names = "--write",
      paramLabel = "FILE",
      description = "Write the cures to this new policy file.")
  @Nullable Path file;

  @Option(names = "--json", description = "Print JSON.")
  boolean json;

  @Override
  boolean run(PrintWriter out) throws IOException {
    if (file != null) {
      requireNew(file);
    }
    long target = pid != null ? pid : onlyBroker();
    Sample seen = watch(target, time);
    Diagnosis diagnosis = Diagnosis.in(seen);
    if (!diagnosis.sawBroker) {
      throw new IOException(
          target
              + ": no ActiveMQ Classic or Artemis broker was seen at work there. Give the broker's PID, while messages flow");
    }
    DiagnosisView view = new DiagnosisView(target, seen, file);
    out.print(json ? view.json() + "\n" : view.text());
    if (file != null) {
      Files.write(
          file,
          new CureText(diagnosis.troubles()).file().getBytes(UTF_8),
          StandardOpenOption.CREATE_NEW);
    }
    return true;
  }

  /** Checked first, so that nobody waits for a result that cannot be written. */
  private static void requireNew(Path file) throws IOException {
    if (Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      throw new IOException(file + ": it exists already, and is left as it is. Name a new file");
    }
    Path folder = file.toAbsolutePath().getParent();
    if (folder == null || !Files.isDirectory(folder) || !Files.isWritable(folder)) {
      throw new IOException(file + ": cannot write in " + folder);
    }
  }

  private static long onlyBroker() throws IOException {
    List<Long> found = Processes.HERE.brokers();
    found = found.isEmpty() ? Processes.HERE.withSluice() : found;
    if (found.size() != 1) {
      throw new IOException(
          found.isEmpty()
              ? "no broker of this user was found; give its PID"
              : "there are several JVMs; give one PID of " + found);
    }
    return found.get(0);
  }
}
