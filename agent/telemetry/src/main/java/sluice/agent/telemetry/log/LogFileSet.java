package sluice.agent.telemetry.log;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.agent.telemetry.sample.SampleReader;

/** The logs that a command is given, as folders or single files. */
public final class LogFileSet {
  private final Set<Path> files = new TreeSet<>();

  /** Throws, naming the place, if one holds no log. */
  public LogFileSet(List<Path> places) throws IOException {
    Set<Path> real = new HashSet<>();
    for (Path place : places) {
      if (!Files.exists(place)) {
        throw new IOException(place + ": no such file or folder");
      }
      List<Path> found =
          Files.isDirectory(place) ? logsIn(place) : Collections.singletonList(place);
      if (found.isEmpty()) {
        throw new IOException(
            place + ": no *.hlog file here; the policy file's report.directory says where they go");
      }
      for (Path file : found) {
        if (real.add(file.toRealPath())) {
          files.add(file);
        }
      }
    }
  }

  /** Reads the samples file by file, so not in order of time. */
  public void read(boolean withHistograms, SampleReader.Sink samples, Consumer<String> warnings)
      throws IOException {
    for (Path file : files) {
      try (Reader in = Files.newBufferedReader(file, ISO_8859_1)) {
        new SampleReader(file.toString(), withHistograms, samples, warnings).read(in);
      } catch (NoSuchFileException rotated) {
        warnings.accept(file + ": deleted while the logs were read; skipped");
      } catch (AccessDeniedException denied) {
        throw new IOException(file + ": permission denied", denied);
      }
    }
  }

  private static List<Path> logsIn(Path folder) throws IOException {
    try (Stream<Path> all = Files.list(folder)) {
      return all.filter(path -> path.toString().endsWith(".hlog") && Files.isRegularFile(path))
          .collect(Collectors.toList());
    } catch (AccessDeniedException denied) {
      throw new IOException(folder + ": permission denied", denied);
    }
  }
}
