package sluice.agent.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.util.stream.Collectors;

/** Reads the text files in Sluice's jar. */
public final class Resources {
  private Resources() {}

  /** With line feeds, however the file was checked out. */
  public static String text(String path) {
    InputStream in =
        requireNonNull(Resources.class.getClassLoader().getResourceAsStream(path), path);
    try (BufferedReader lines = new BufferedReader(new InputStreamReader(in, UTF_8))) {
      return lines.lines().collect(Collectors.joining("\n", "", "\n"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
