package sluice.testbed.server.beans;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;

/** Records what the beans do in a file, which outlives each deployment. */
final class EventFile {
  private EventFile() {}

  static void add(String line) {
    try {
      Files.write(
          Paths.get(System.getProperty("testbed.events")),
          (line + "\n").getBytes(UTF_8),
          StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
