package sluice.it.fault;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What became of the messages of one queue or durable subscription. A client that was cut off may
 * report late, so no verdict depends on the order of reports.
 */
final class Account {
  private static final int MOST_FINDINGS = 20;
  private static final int STORIES = 1 << 14;

  final String name;
  private final BitSet sent = new BitSet();
  private final BitSet withdrawn = new BitSet();
  private final BitSet delivered = new BitSet();
  private final BitSet acknowledged = new BitSet();
  private final BitSet marked = new BitSet();

  /** For each replay of the store, those that were committed after it. */
  private final List<BitSet> committed = new ArrayList<>();

  /** For each era, those that came without the mark of a redelivery. */
  private final Map<Integer, BitSet> unmarked = new HashMap<>();

  private final List<String> findings = new ArrayList<>();

  /** What clients did with the latest messages, for a finding. */
  private final List<List<String>> stories =
      Stream.<List<String>>generate(ArrayList::new).limit(STORIES).toList();

  private int due;
  private int done;
  private int redelivered;
  private int unmarkedInNewEra;
  private int consumedAgain;
  private boolean mayRepeat;
  private int allowedRepeats;

  Account(String name) {
    this.name = name;
  }

  /** From now on a repeat is only counted. */
  synchronized void allowRepeats() {
    mayRepeat = true;
  }

  /** The broker has confirmed it. */
  synchronized void sent(int number) {
    sent.set(number);
    due += acknowledged.get(number) ? 0 : 1;
  }

  /** Its transaction was never committed. */
  synchronized void withdrawn(int number) {
    withdrawn.set(number);
    expect(!delivered.get(number), number, "came although it was rolled back");
  }

  /** A new era begins where a stock broker too forgets what it has delivered. */
  synchronized void delivered(int number, boolean isMarked, int era) {
    if (!delivered.get(number)) {
      stories.get(number % STORIES).clear();
    }
    tell(number, (isMarked ? "got it again" : "got it") + " in era " + era);
    delivered.set(number);
    expect(!withdrawn.get(number), number, "came although it was rolled back");
    marked.set(number, isMarked);
    if (isMarked) {
      redelivered++;
      return;
    }
    if (mayRepeat) {
      allowedRepeats += acknowledged.get(number) ? 1 : 0;
      return;
    }
    unmarked.computeIfAbsent(era, first -> new BitSet());
    if (expect(!unmarked.get(era).get(number), number, "was repeated without the mark")
        && unmarked.values().stream().anyMatch(other -> other.get(number))) {
      unmarkedInNewEra++;
    }
    unmarked.get(era).set(number);
  }

  synchronized void rolledBack(int number) {
    tell(number, "rolled back");
  }

  /** The broker may have heard of it, and so need not deliver it again. */
  synchronized void acknowledged(int number) {
    tell(number, "acknowledges");
    if (!acknowledged.get(number)) {
      acknowledged.set(number);
      due -= sent.get(number) ? 1 : 0;
      done++;
    }
  }

  /** The broker has confirmed the acknowledgement. Takes how often its store has been replayed. */
  synchronized void committed(int number, int replays) {
    tell(number, "committed");
    if (mayRepeat) {
      return;
    }
    while (committed.size() <= replays) {
      committed.add(new BitSet());
    }
    if (expect(!committed.get(replays).get(number), number, "was consumed twice")
        && committed.stream().anyMatch(other -> other.get(number))) {
      consumedAgain++;
      expect(marked.get(number), number, "was consumed twice, without the mark");
    }
    committed.get(replays).set(number);
  }

  synchronized void corrupted(int number) {
    expect(false, number, "was corrupted");
  }

  /** How many were sent and are not acknowledged. */
  synchronized int due() {
    return due;
  }

  /** What clients did with a message, which tells one that never came from one that is kept. */
  synchronized String storyOf(int number) {
    return number + (delivered.get(number) ? " " + stories.get(number % STORIES) : " never came");
  }

  synchronized int done() {
    return done;
  }

  synchronized BitSet sentSoFar() {
    return (BitSet) sent.clone();
  }

  /** Takes from the given ones those that have been acknowledged. */
  synchronized BitSet stillDue(BitSet numbers) {
    numbers.andNot(acknowledged);
    return numbers;
  }

  synchronized List<String> findings() {
    return List.copyOf(findings);
  }

  synchronized int unmarkedInNewEra() {
    return unmarkedInNewEra;
  }

  @Override
  public synchronized String toString() {
    return String.format(
        Locale.ROOT,
        "%s: %,d sent, %,d due, %,d redeliveries, %,d repeated without the mark in a new era, %,d consumed again after a replay, %,d repeated by a link",
        name,
        sent.cardinality(),
        due,
        redelivered,
        unmarkedInNewEra,
        consumedAgain,
        allowedRepeats);
  }

  private void tell(int number, String event) {
    stories.get(number % STORIES).add(Thread.currentThread().getName() + " " + event);
  }

  private boolean expect(boolean holds, int number, String otherwise) {
    if (!holds && findings.size() < MOST_FINDINGS) {
      findings.add(
          name + ": message " + number + " " + otherwise + ": " + stories.get(number % STORIES));
    }
    return holds;
  }
}
