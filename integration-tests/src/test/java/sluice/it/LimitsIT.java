package sluice.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.support.Matrix;
import sluice.testbed.Jvm;

/** With a heap of 128 MB, the jar reads what is just inside each limit and refuses what is past. */
@Tag(Matrix.ONCE)
@Tag(Matrix.SLOW)
class LimitsIT {
  private static final String MEMORY = "more than 64 MiB of memory";
  private static final String HEAP = "too many figures for this heap";
  private static final String CHECK = "check INPUT";
  private static final String EXPLAIN = "explain INPUT --destination a";
  private static final String PLAN = "plan OFF --load INPUT --duration 1s";
  private static final String REPORT = "report INPUT --compare INPUT --html PAGE";
  private static final String LOG =
      "#sluice log version=1\n#sluice interval start=0 end=357000 every=1000\n";

  @TempDir Path folder;

  record Limit(
      String name,
      String command,
      IntFunction<String> input,
      int inside,
      int past,
      String refusal) {
    @Override
    public String toString() {
      return name;
    }
  }

  static Stream<Limit> counts() {
    return Stream.of(
        new Limit(
            "size",
            CHECK,
            n -> "mode: off\n" + "#\n".repeat(n),
            1_048_571,
            1_048_572,
            "larger than 2 MiB"),
        new Limit(
            "nesting",
            CHECK,
            n -> when("{not: ".repeat(n) + "{user: a}" + "}".repeat(n)),
            28,
            29,
            "32 levels"),
        new Limit(
            "aliases",
            CHECK,
            n -> when("{not: [&a {user: a}" + ", *a".repeat(n) + "]}"),
            10_000,
            10_001,
            "10000 aliases"),
        new Limit(
            "policies",
            EXPLAIN,
            n ->
                "policies:\n"
                    + each(
                        n,
                        "- {name: tenant @, when: {destination: tenants.t@.>, user: u@, selector: \"kind = 'order' AND n > @\"}, importance: 5, limit: {bandwidth: 100 KB/s, per: user}}\n"),
            10_000,
            10_001,
            "10000 policies"),
        new Limit(
            "includes",
            CHECK,
            n -> "include:\n" + "- team.yaml\n".repeat(n),
            1000,
            1001,
            "1000 files"),
        new Limit(
            "all files",
            CHECK,
            n -> "include:\n" + "- large.yaml\n".repeat(n),
            4,
            5,
            "larger than 8 MiB"),
        new Limit(
            "pattern",
            CHECK,
            n -> when("{user: " + "a*".repeat(n) + "}"),
            500,
            501,
            "1000 characters"),
        new Limit(
            "repeats",
            EXPLAIN,
            n -> when("{queue: '/(a{1000}){" + n + "}/'}"),
            100,
            101,
            "counted repeats"),
        new Limit(
            "selector",
            EXPLAIN,
            n -> when("{selector: a" + "+a".repeat(n) + ">10}"),
            49_998,
            49_999,
            "100000 characters"),
        new Limit(
            "classes",
            PLAN,
            n -> "classes:\n" + each(n, "- {queue: q@, rate: 1/s, size: 1 B}\n"),
            200,
            201,
            "200 classes"));
  }

  /** Each makes the most of one kind of object. */
  static Stream<Limit> memory() {
    return Stream.of(
        new Limit(
            "names",
            CHECK,
            n -> when("{user: [" + "a,".repeat(n) + "]}"),
            440_000,
            1_000_000,
            MEMORY),
        new Limit(
            "wildcards",
            EXPLAIN,
            n -> aliased("queue", "*a*.".repeat(249) + "b", n),
            1500,
            2500,
            MEMORY),
        new Limit("programs", EXPLAIN, n -> aliased("queue", "/(a{1000}){10}/", n), 54, 60, MEMORY),
        new Limit(
            "letters",
            EXPLAIN,
            n -> aliased("queue", "/" + "[\\pL_]".repeat(166) + "/", n),
            32,
            40,
            MEMORY),
        new Limit(
            "selectors",
            EXPLAIN,
            n -> aliased("selector", "a" + "*-a".repeat(30_000) + ">1", n),
            14,
            16,
            MEMORY),
        new Limit(
            "ways to match",
            EXPLAIN,
            n ->
                "types: {t: {queue: a}}\ninclude:\n"
                    + ("- {path: typed.yaml, scope: " + manyTypes() + "}\n").repeat(n),
            50,
            60,
            MEMORY),
        new Limit(
            "rows", REPORT, n -> LOG + each(n, "#sluice policy name=@\n"), 7000, 500_000, HEAP),
        new Limit(
            "series",
            REPORT,
            n -> LOG + each(n, "#sluice policy name=@ sent=999999999999999999\n"),
            640,
            5000,
            HEAP),
        new Limit(
            "histograms",
            REPORT,
            n ->
                LOG
                    + each(
                        n,
                        "#sluice policy side=b name=@\nTag=b.waiting.@,0,1,1,"
                            + histogram(2)
                            + "\n"),
            440,
            20_000,
            HEAP));
  }

  @ParameterizedTest
  @MethodSource("counts")
  void aCountIsExact(Limit limit) throws Exception {
    Files.writeString(folder.resolve("team.yaml"), "policies: [{mode: off}]");
    Files.writeString(folder.resolve("large.yaml"), "policies: []\n" + "#\n".repeat(1_048_000));
    holds(limit);
  }

  @ParameterizedTest
  @MethodSource("memory")
  void theEstimateOfMemoryIsSafe(Limit limit) throws Exception {
    Files.writeString(
        folder.resolve("typed.yaml"), "policies: [{importance: 1, when: " + manyTypes() + "}]");
    holds(limit);
  }

  @Test
  void aSmallFileThatWouldFillTheHeapIsRefused() throws Exception {
    assertThat(run(CHECK, "policies: [" + "[],".repeat(690_000) + "]", 1)).contains(MEMORY);
    String crowds =
        each(
            200,
            "- {queue: q@, rate: 1/s, size: 1 B, consumers: 1000, user: "
                + "u".repeat(500)
                + "}\n");
    assertThat(run(PLAN, "classes:\n" + crowds, 1)).contains(MEMORY);
  }

  @Test
  void anExcessiveLineOfALogCostsOnlyThatLine() throws Exception {
    String lines =
        ("#sluice mark" + " a".repeat(1_990_000) + "\n")
            + ("#sluice mark text=" + "a".repeat(4_000_000) + "\n")
            + each(5, "Tag=b.waiting.@,0,1,1," + histogram(5) + "\n");
    assertThat(run("report INPUT", LOG + lines, 0))
        .contains("more than 100 words", "it is too long", "not of Sluice's kind");
  }

  private void holds(Limit limit) throws Exception {
    run(limit.command, limit.input.apply(limit.inside), 0);
    assertThat(run(limit.command, limit.input.apply(limit.past), 1))
        .startsWith(folder.toString())
        .contains(limit.refusal)
        .hasLineCount(1);
  }

  private String run(String command, String input, int exit)
      throws IOException, InterruptedException {
    List<String> arguments =
        new ArrayList<>(
            List.of("-Xmx128m", "-XX:TieredStopAtLevel=1", "-jar", Jvm.agentJar().toString()));
    for (String word : command.split(" ", -1)) {
      arguments.add(
          switch (word) {
            case "INPUT" -> Files.writeString(folder.resolve("input"), input).toString();
            case "OFF" -> Files.writeString(folder.resolve("off.yaml"), "mode: off").toString();
            case "PAGE" -> folder.resolve("page.html").toString();
            default -> word;
          });
    }
    try (Jvm jvm = new Jvm(Jvm.ownHome(), arguments)) {
      int status = jvm.awaitExit();
      String output = jvm.output().stream().limit(10).collect(Collectors.joining("\n"));
      assertThat(status).as("%.400s", output).isEqualTo(exit);
      return output;
    }
  }

  private static String when(String when) {
    return "policies: [{importance: 1, when: " + when + "}]";
  }

  private static String aliased(String key, String value, int times) {
    return when("{" + key + ": [&a '" + value + "'" + ", *a".repeat(times - 1) + "]}");
  }

  private static String manyTypes() {
    return "{type: [" + "t,".repeat(100) + "]}";
  }

  /** With a number in place of each {@code @}. */
  private static String each(int times, String line) {
    return IntStream.range(0, times)
        .mapToObj(i -> line.replace("@", "" + i))
        .collect(Collectors.joining());
  }

  private static String histogram(int digits) {
    Histogram nanos = new Histogram(1024, 86_400_000_000_000L, digits);
    nanos.recordValueWithCount(5_000_000, 1_000_000);
    ByteBuffer encoded = ByteBuffer.allocate(1000);
    int length = nanos.encodeIntoCompressedByteBuffer(encoded);
    return Base64.getEncoder().encodeToString(Arrays.copyOf(encoded.array(), length));
  }
}
