package sluice.agent.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Keeps what a test writes to standard error. */
public final class StandardError implements BeforeEachCallback, AfterEachCallback {
  private final ByteArrayOutputStream written = new ByteArrayOutputStream();
  private final PrintStream usual = System.err;

  @Override
  public void beforeEach(ExtensionContext test) {
    System.setErr(new PrintStream(written, true, UTF_8));
  }

  @Override
  public void afterEach(ExtensionContext test) {
    System.setErr(usual);
  }

  public List<String> lines() {
    return written.toString(UTF_8).lines().toList();
  }
}
