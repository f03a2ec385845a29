package sluice.agent.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds an HTML page that needs no other file, and runs no script but its own. */
public final class HtmlPage {
  private HtmlPage() {}

  /**
   * Fills a template from the jar.
   *
   * @param data JSON
   * @param mayAsk whom the page may connect to, as its content security policy spells that
   */
  public static String page(String template, String[] scripts, Object data, String mayAsk) {
    String script =
        Stream.of(scripts)
            .map(HtmlPage::resource)
            .collect(Collectors.joining("\n", "'use strict';\n", ""));
    // The data goes in last, so that nothing in it is taken for a placeholder.
    return resource(template)
        .replace(
            "{{policy}}",
            "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src '"
                + hash(script)
                + "'; connect-src "
                + mayAsk)
        .replace("{{style}}", resource("page.css"))
        .replace("{{script}}", script)
        .replace("{{data}}", data.toString());
  }

  public static void write(Path file, String page) throws IOException {
    try {
      Files.write(file, page.getBytes(UTF_8));
    } catch (IOException failure) {
      throw new IOException(
          file + ": cannot write the page: " + FailureMessages.reasonOf(failure), failure);
    }
  }

  private static String resource(String name) {
    return Resources.text("sluice/agent/telemetry/page/" + name);
  }

  private static String hash(String script) {
    try {
      return "sha256-"
          + Base64.getEncoder()
              .encodeToString(MessageDigest.getInstance("SHA-256").digest(script.getBytes(UTF_8)));
    } catch (NoSuchAlgorithmException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
