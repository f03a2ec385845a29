package sluice.agent.telemetry;

import java.io.File;
import java.util.Locale;

/**
 * What a command can ask of the agent in another JVM, which opens no socket for it.
 *
 * <p>The agent shows a random token in its {@link DiscoveryProperty}. The command creates an empty
 * file that is named after the token and the query. The agent sees the file, puts the answer in a
 * system property for a few seconds, and shows a new token. The command reads properties through
 * the Attach API, so only those who may attach can read an answer.
 */
public enum StatusQuery {
  /** Health, and the counts per policy. */
  STATUS,

  /** All figures since Sluice started. */
  SAMPLE,
  /** Starts or continues a diagnosis. The answer holds no figures. */
  INSPECTION,
  /** Ends the diagnosis. The answer is that to {@link #SAMPLE}, with the findings. */
  DIAGNOSIS;

  /** Where the JVM keeps its own socket for the Attach API, or else the given folder. */
  public static File folder(String temporaryFolder) {
    File usual = new File("/tmp");
    return File.separatorChar == '/' && usual.isDirectory() ? usual : new File(temporaryFolder);
  }

  public File file(File folder, String token) {
    return new File(folder, ".sluice-" + token + suffix());
  }

  public String answerProperty(String token) {
    return "sluice.answer." + token + suffix();
  }

  private String suffix() {
    return "." + name().toLowerCase(Locale.ROOT);
  }
}
