package sluice.agent.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs fuzzers under Jazzer, one after another. Takes their names or "all", and seconds for each.
 */
public final class Campaign {
  private static final Pattern UNNEEDED =
      Pattern.compile(
          "activemq-(?!client)|archunit|artemis|assertj|byte-buddy|commons-|guava|jgroups|junit"
              + "|kotlin|lincheck|netty|proton|qpid");

  private Campaign() {}

  public static void main(String[] arguments) throws IOException, InterruptedException {
    boolean clean = true;
    for (Fuzzer fuzzer : Fuzzer.values()) {
      List<String> chosen = List.of(arguments[0].toLowerCase(Locale.ROOT).split(",", -1));
      chosen.stream()
          .filter(name -> !name.equals("all"))
          .forEach(name -> Fuzzer.valueOf(name.toUpperCase(Locale.ROOT)));
      if (chosen.contains("all") || chosen.contains(fuzzer.key)) {
        clean &= findsNothing(fuzzer, Integer.parseInt(arguments[1]));
      }
    }
    System.exit(clean ? 0 : 1);
  }

  /** Without the largest libraries that no target needs: Jazzer's scan of them fills the heap. */
  private static String classPath() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .filter(entry -> !UNNEEDED.matcher(new File(entry).getName()).lookingAt())
        .collect(Collectors.joining(File.pathSeparator));
  }

  private static boolean findsNothing(Fuzzer fuzzer, int seconds)
      throws IOException, InterruptedException {
    Path folder = Path.of("target/fuzz", fuzzer.key);
    Path corpus = Files.createDirectories(folder.resolve("corpus"));
    Path log = folder.resolve("jazzer.log");
    Process jazzer =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx128m",
                "-XX:+UseSerialGC",
                "-XX:-OmitStackTraceInFastThrow",
                "-cp",
                classPath(),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + fuzzer.entry.getName(),
                "--instrumentation_includes="
                    + String.join(
                        File.pathSeparator,
                        "sluice.**",
                        "org.yaml.**",
                        "com.google.re2j.**",
                        "org.HdrHistogram.Abstract**"),
                // Policy files hold regular expressions by design, and this check is slow.
                "--disabled_hooks=com.code_intelligence.jazzer.sanitizers.RegexInjection",
                "--reproducer_path=" + folder,
                "-artifact_prefix=" + folder + "/",
                "-dict=" + fuzzer.dictionary(),
                "-max_total_time=" + seconds,
                "-max_len=8192",
                "-timeout=90",
                "-print_final_stats=1",
                corpus.toString(),
                fuzzer.seeds().toString())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    Runtime.getRuntime().addShutdownHook(new Thread(jazzer::destroy));
    boolean clean = jazzer.waitFor() == 0;
    String summary =
        Files.readAllLines(log, ISO_8859_1).stream()
            .filter(line -> line.matches("#\\d+\\s+DONE.*"))
            .findFirst()
            .orElse("");
    System.out.println(fuzzer.key + ": " + (clean ? "nothing found " + summary : "see " + log));
    return clean;
  }
}
