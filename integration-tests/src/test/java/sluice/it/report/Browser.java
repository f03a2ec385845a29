package sluice.it.report;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import sluice.testbed.Broker;
import sluice.testbed.Reports;

/** Headless Chromium, driven through WebDriver. */
final class Browser implements AutoCloseable {
  private final HttpClient http =
      HttpClient.newBuilder()
          .proxy(HttpClient.Builder.NO_PROXY)
          .version(HttpClient.Version.HTTP_1_1)
          .build();
  private final Process driver;
  private String base;

  Browser(Path profile) throws Exception {
    String binary = Programs.find("chromium").toString();
    int port = Broker.freePort();
    driver =
        new ProcessBuilder(Programs.find("chromedriver").toString(), "--port=" + port)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    base = "http://" + Broker.LOOPBACK + ":" + port + "/session";
    List<String> flags =
        new ArrayList<>(
            List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--disable-dev-shm-usage",
                "--user-data-dir=" + profile));
    if (System.getProperty("user.name").equals("root")) {
      flags.add("--no-sandbox"); // Chromium does not start as root otherwise.
    }
    Map<String, Object> wanted =
        Map.of(
            "goog:chromeOptions", Map.of("binary", binary, "args", flags),
            "goog:loggingPrefs", Map.of("browser", "ALL", "performance", "ALL"));
    try {
      base +=
          "/"
              + await()
                  .atMost(60, SECONDS)
                  .ignoreException(ConnectException.class)
                  .until(
                      () -> post("", Map.of("capabilities", Map.of("alwaysMatch", wanted))),
                      Objects::nonNull)
                  .path("sessionId")
                  .asText();
    } catch (RuntimeException | AssertionError failure) {
      close();
      throw failure;
    }
  }

  /** Forgets what earlier pages logged. */
  void open(String url, int width, String colourScheme) throws Exception {
    post("/url", Map.of("url", "about:blank"));
    devTools(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", 800, "deviceScaleFactor", 1, "mobile", width < 500));
    devTools(
        "Emulation.setEmulatedMedia",
        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colourScheme))));
    console();
    requests();
    post("/url", Map.of("url", url));
  }

  JsonNode evaluate(String expression) throws Exception {
    return post("/execute/sync", Map.of("script", "return " + expression, "args", List.of()));
  }

  /** The text of each element that matches. */
  List<String> texts(String selector) throws Exception {
    return strings(
        "[...document.querySelectorAll('" + selector + "')].map(each => each.textContent)");
  }

  /** The items of the array that the expression gives. */
  List<String> strings(String expression) throws Exception {
    List<String> texts = new ArrayList<>();
    evaluate(expression).forEach(text -> texts.add(text.asText()));
    return texts;
  }

  /** Clicks the first element that matches, as a user would. */
  void click(String selector) throws Exception {
    JsonNode element = post("/element", Map.of("using", "css selector", "value", selector));
    post("/element/" + element.elements().next().asText() + "/click", Map.of());
  }

  /** Saves the whole page as PNG. */
  void screenshot(Path file) throws Exception {
    JsonNode picture = devTools("Page.captureScreenshot", Map.of("captureBeyondViewport", true));
    Files.write(file, Base64.getDecoder().decode(picture.path("data").asText()));
  }

  /** The console's lines since the last call. */
  List<String> console() throws Exception {
    return post("/se/log", Map.of("type", "browser")).findValuesAsText("message");
  }

  /** The URLs asked for since the last call, but for those that hold their own data. */
  List<String> requests() throws Exception {
    List<String> urls = new ArrayList<>();
    for (String entry :
        post("/se/log", Map.of("type", "performance")).findValuesAsText("message")) {
      JsonNode event = Reports.parse(entry).path("message");
      if (event.path("method").asText().equals("Network.requestWillBeSent")) {
        urls.add(event.at("/params/request/url").asText());
      }
    }
    urls.removeIf(url -> url.startsWith("data:"));
    return urls;
  }

  @Override
  public void close() {
    List<ProcessHandle> started =
        Stream.concat(driver.descendants(), Stream.of(driver.toHandle())).toList();
    started.forEach(ProcessHandle::destroyForcibly);
    driver.onExit().join();
  }

  private JsonNode devTools(String command, Map<String, Object> parameters) throws Exception {
    return post("/goog/cdp/execute", Map.of("cmd", command, "params", parameters));
  }

  private JsonNode post(String path, Map<String, Object> body) throws Exception {
    HttpResponse<String> answer =
        http.send(
            HttpRequest.newBuilder(URI.create(base + path))
                .POST(
                    HttpRequest.BodyPublishers.ofString(
                        new ObjectMapper().writeValueAsString(body)))
                .build(),
            HttpResponse.BodyHandlers.ofString());
    assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
    return Reports.parse(answer.body()).path("value");
  }
}
