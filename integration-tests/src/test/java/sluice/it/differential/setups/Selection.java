package sluice.it.differential.setups;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import sluice.it.support.Matrix;

/** The set-ups and seeds to run, as system properties choose them. */
final class Selection {
  private static final int MOST_SEEDS_TRIED = 1_000_000;

  private Selection() {}

  /** Only those for this run's kind of broker. */
  static Stream<SetUp> setUps() {
    String names = System.getProperty("sluice.setups");
    return (names == null
            ? Stream.of(SetUp.values())
            : Stream.of(names.split(",")).map(SetUp::valueOf))
        .filter(setUp -> setUp.isArtemis() == Matrix.kind().isArtemis());
  }

  /** With {@code sluice.programs.matching}, only seeds whose description contains that pattern. */
  static List<Long> seeds(SetUp setUp) {
    String chosen = System.getProperty("sluice.seeds");
    if (chosen != null) {
      return Stream.of(chosen.split(",")).map(Long::valueOf).toList();
    }
    Pattern wanted = Pattern.compile(System.getProperty("sluice.programs.matching", ""));
    long first = Long.getLong("sluice.programs.from", 1);
    return LongStream.range(first, first + MOST_SEEDS_TRIED)
        .filter(seed -> wanted.matcher(Scenarios.of(setUp, seed).toString()).find())
        .limit(Integer.getInteger("sluice.programs", 15))
        .boxed()
        .toList();
  }
}
