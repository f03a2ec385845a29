package sluice.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads what the packaged agent reports, as an operator's script would. */
public final class Reports {
  private Reports() {}

  /** Runs a command with {@code --json}. Throws if it fails. */
  public static JsonNode json(String... arguments) throws IOException, InterruptedException {
    String[] all = Arrays.copyOf(arguments, arguments.length + 1);
    all[arguments.length] = "--json";
    return parse(text(all));
  }

  /** What a command prints. Throws if it fails. */
  public static String text(String... arguments) throws IOException, InterruptedException {
    Jvm command = Jvm.command(arguments);
    String output = String.join("\n", command.output());
    if (command.awaitExit() != 0) {
      throw new IOException(output);
    }
    return output;
  }

  public static JsonNode parse(String json) throws IOException {
    return new ObjectMapper().readTree(json);
  }

  /** One policy's part of a report. Throws if it has none. */
  public static JsonNode policy(JsonNode report, String side, String name) {
    for (JsonNode policy : report.path("policies")) {
      if (policy.path("side").asText().equals(side) && policy.path("name").asText().equals(name)) {
        return policy;
      }
    }
    throw new IllegalStateException("no policy " + name + " in " + report);
  }

  /** The text at a path of {@code report.http}. */
  public static String get(int port, String path) throws IOException {
    URL url = URI.create("http://" + Broker.LOOPBACK + ":" + port + path).toURL();
    try (BufferedReader lines =
        new BufferedReader(
            new InputStreamReader(url.openConnection(Proxy.NO_PROXY).getInputStream(), UTF_8))) {
      return lines.lines().collect(Collectors.joining("\n", "", "\n"));
    }
  }

  /** The metrics' values, by name with labels. */
  public static Map<String, Double> metrics(int port) throws IOException {
    return Stream.of(get(port, "/metrics").split("\n", -1))
        .filter(line -> line.startsWith("sluice_"))
        .collect(
            Collectors.toMap(
                line -> line.substring(0, line.lastIndexOf(' ')),
                line -> Double.valueOf(line.substring(line.lastIndexOf(' ') + 1))));
  }
}
