package sluice.it.differential.setups;

import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import sluice.it.support.Matrix;

/** The set-ups and seeds to run, as system properties choose them. */
final class Selection {
  private Selection() {}

  /** Only those for this run's kind of broker. */
  static Stream<SetUp> setUps() {
    String names = System.getProperty("sluice.setups");
    return (names == null
            ? Stream.of(SetUp.values())
            : Stream.of(names.split(",")).map(SetUp::valueOf))
        .filter(setUp -> setUp.isArtemis() == Matrix.kind().isArtemis());
  }

  static List<Long> seeds() {
    String chosen = System.getProperty("sluice.seeds");
    long first = Long.getLong("sluice.programs.from", 1);
    return chosen != null
        ? Stream.of(chosen.split(",")).map(Long::valueOf).toList()
        : LongStream.range(first, first + Integer.getInteger("sluice.programs", 15))
            .boxed()
            .toList();
  }
}
