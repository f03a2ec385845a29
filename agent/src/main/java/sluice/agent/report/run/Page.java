package sluice.agent.report.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.agent.text.Json;
import sluice.agent.text.Resources;

/** The one HTML page, for stored runs and for a live one. It needs no other file. */
public final class Page {
  private static final String[] SCRIPTS = {
    "format.js", "plot.js", "topology.js", "tables.js", "plots.js", "page.js"
  };

  private Page() {}

  /** Takes a run, and perhaps a second to compare it with. */
  public static String of(List<Run> runs) {
    return html(
        new Json().put("runs", runs.stream().map(Page::json).collect(Collectors.toList())),
        "'none'");
  }

  /** A page that asks its server for {@link #liveData} again and again. */
  public static String live(String liveData) {
    return html(liveData, "'self'");
  }

  public static String liveData(Run run) {
    return new Json()
        .put("refresh", run.totals.everyMillis)
        .put("runs", Collections.singletonList(SampleJson.withPresent(json(run), run.totals)))
        .toString();
  }

  private static Json json(Run run) {
    return SampleJson.of(run.totals, true)
        .put("name", run.name)
        .put("warnings", run.warnings)
        .put("timeline", run.timeline.json());
  }

  private static String html(Object data, String mayAsk) {
    String script =
        Stream.of(SCRIPTS)
            .map(Page::resource)
            .collect(Collectors.joining("\n", "'use strict';\n", ""));
    // The data goes in last, so that nothing in it is taken for a placeholder.
    return resource("page.html")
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

  private static String resource(String name) {
    return Resources.text("sluice/agent/report/page/" + name);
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
