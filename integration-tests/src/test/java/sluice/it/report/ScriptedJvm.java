package sluice.it.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static sluice.it.report.PackagedClasses.call;

import java.io.Closeable;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.HdrHistogram.Histogram;

/**
 * Stands for a JVM with Sluice whose measurements a test dictates, on a clock of its own. The
 * packaged code turns them into logs and into the live page's data, as it does in a broker.
 */
final class ScriptedJvm implements Closeable {
  static final long START_MILLIS = 1_800_000_000_000L;
  static final long MILLI = 1_000_000;

  private final PackagedClasses jar;
  private final String side;
  private final long startMillis;
  private final Object logs;
  private final Object live;

  /** Rows that hold until they are changed, by their kind and name. */
  private final Map<String, String> rows = new LinkedHashMap<>();

  /** The counts of each row that has any, by the words that open it. */
  private final Map<String, Map<String, Long>> counts = new LinkedHashMap<>();

  private final Map<String, Histogram> times = new LinkedHashMap<>();
  private long nowMillis;
  private long everyMillis = 1000;
  private Object logged;

  /** What a test does in each interval. */
  interface Step {
    void run(ScriptedJvm jvm) throws Exception;
  }

  ScriptedJvm(PackagedClasses jar, Path folder, String side, String name, long startMillis)
      throws Exception {
    this.jar = jar;
    this.side = side;
    this.startMillis = startMillis;
    nowMillis = startMillis;
    row("jvm", name, "pid=" + startMillis % 99_991);
    row("provider", side.equals("broker") ? "Some Broker" : "a JMS client", "side=" + side);
    status("mode=enforce");
    logged = sample();
    logs = jar.create("telemetry.log.LogFolder", folder);
    live = jar.create("telemetry.run.LiveRun", logged);
  }

  static String word(String text) {
    return URLEncoder.encode(text, UTF_8);
  }

  /** Adds or replaces a row, whose other values are given as in a log. */
  ScriptedJvm row(String kind, String name, String values) {
    rows.put(kind + " name=" + word(name), values);
    return this;
  }

  ScriptedJvm remove(String kind, String name) {
    rows.remove(kind + " name=" + word(name));
    return this;
  }

  ScriptedJvm status(String values) {
    rows.put("status", values);
    return this;
  }

  ScriptedJvm declare(String policy, int importance) {
    return row("declared", policy, "mode=enforce place=qos.yaml level=" + importance);
  }

  ScriptedJvm mark(String type, String text) {
    rows.put(
        "mark number=" + (nowMillis - startMillis),
        "at=%d type=%s text=%s".formatted(nowMillis, type, word(text)));
    return this;
  }

  /** A consumer that waits, or sits on messages. */
  ScriptedJvm hold(String client, String policy, String reason, String values) {
    return row(
        "hold",
        client,
        "side=%s role=consumer destination=%s policies=%s reason=%s %s"
            .formatted(side, word(policy + ".queue"), word(policy), word(reason), values));
  }

  ScriptedJvm count(String policy, String key, long amount) {
    countsOf("policy", policy, "").merge(key, amount, Long::sum);
    return this;
  }

  /** Sets {@code waiting} or {@code jitter}. */
  ScriptedJvm gauge(String policy, String key, long value) {
    countsOf("policy", policy, "").put(key, value);
    return this;
  }

  ScriptedJvm carry(String link, int importance, long bytes) {
    countsOf("class", link, " importance=" + importance).merge("delivered-bytes", bytes, Long::sum);
    return this;
  }

  ScriptedJvm sendTo(String queue, long messages) {
    countsOf("destination", queue, " type=queue").merge("sent", messages, Long::sum);
    return this;
  }

  ScriptedJvm time(String policy, String stage, long messages, long millis) {
    times
        .computeIfAbsent(
            side + "." + stage + "." + word(policy),
            unused -> new Histogram(1024, 86_400_000 * MILLI, 2))
        .recordValueWithCount(millis * MILLI, messages);
    return this;
  }

  /** Messages that a broker delivers. As in fast traffic, only a tenth are timed to their end. */
  ScriptedJvm deliver(String policy, long messages, long inBrokerMillis, long atConsumerMillis) {
    long timed = Math.max(1, messages / 10);
    return count(policy, "delivered", messages)
        .time(policy, "waiting", messages, inBrokerMillis)
        .time(policy, "at-consumer", timed, atConsumerMillis)
        .time(policy, "total", timed, inBrokerMillis + atConsumerMillis);
  }

  ScriptedJvm interval(long millis) {
    everyMillis = millis;
    return this;
  }

  /** Lets so many intervals pass, and takes the step in each. */
  synchronized ScriptedJvm run(int intervals, Step step) throws Exception {
    for (int i = 0; i < intervals; i++) {
      step.run(this);
      nowMillis += everyMillis;
      Object now = sample();
      call(live, "endInterval", now);
      call(logs, "append", call(now, "since", logged), 100_000_000L);
      logged = now;
    }
    return this;
  }

  /** What {@code /data.json} holds at the end of the last interval. */
  synchronized String liveData() throws ReflectiveOperationException {
    return (String) call(live, "data", logged);
  }

  String livePage() throws ReflectiveOperationException {
    return (String) call(jar.type("telemetry.run.ReportPage"), "live", liveData());
  }

  @Override
  public void close() throws IOException {
    ((Closeable) logs).close();
  }

  private Map<String, Long> countsOf(String kind, String name, String rest) {
    return counts.computeIfAbsent(
        "%s side=%s name=%s%s".formatted(kind, side, word(name), rest), unused -> new TreeMap<>());
  }

  private Object sample() throws ReflectiveOperationException {
    StringBuilder text = new StringBuilder("#sluice log version=1\n");
    text.append(
        "#sluice interval start=%d end=%d every=%d\n"
            .formatted(startMillis, nowMillis, everyMillis));
    rows.forEach((opening, values) -> text.append("#sluice %s %s\n".formatted(opening, values)));
    counts.forEach(
        (opening, values) -> {
          text.append("#sluice ").append(opening);
          values.forEach((key, value) -> text.append(" %s=%d".formatted(key, value)));
          text.append('\n');
        });
    times.forEach((tag, nanos) -> text.append("Tag=%s,0,0,0,%s\n".formatted(tag, encoded(nanos))));
    return call(jar.type("telemetry.sample.SampleReader"), "parse", text.toString());
  }

  private static String encoded(Histogram nanos) {
    ByteBuffer buffer = ByteBuffer.allocate(nanos.getNeededByteBufferCapacity());
    int length = nanos.encodeIntoCompressedByteBuffer(buffer);
    return Base64.getEncoder().encodeToString(Arrays.copyOf(buffer.array(), length));
  }
}
