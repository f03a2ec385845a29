package sluice.policy.match;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.message.NameSyntax;

/**
 * One more way to read a destination's pattern: as clients write it, with MQTT levels, a STOMP
 * prefix or {@code address::queue}, or in the broker's own wildcard syntax. Immutable.
 */
final class ClientPattern {
  private final Address.Kind kind;
  private final NamePattern name;
  private final @Nullable NamePattern queue;

  /** Whether it was written with slashes, and so also fits a name that has slashes of its own. */
  private final boolean hasLevels;

  private ClientPattern(ClientName written, String standard, Address.Kind kind) {
    this.kind = kind;
    name = NamePattern.dotted(standard);
    queue = written.queue == null ? null : NamePattern.dotted(written.queue);
    hasLevels = written.name.indexOf('/') >= 0 && !standard.equals(written.name);
  }

  /** The valid readings of the text in a broker with that syntax, apart from the plain one. */
  static List<ClientPattern> readingsOf(String text, NameSyntax syntax) {
    if (!ClientName.mayBe(text) && syntax.standardPattern(text) == null) {
      return Collections.emptyList();
    }
    ClientName written = new ClientName(text);
    Map<String, Address.Kind> spellings = new LinkedHashMap<>();
    if (!written.name.equals(text)) {
      spellings.put(written.name, written.kind);
    }
    if (written.kind == Address.Kind.EITHER && ClientName.mayBe(written.name)) {
      // MQTT has only topics.
      spellings.putIfAbsent(withStars(NameSyntax.swapped(written.name)), Address.Kind.TOPIC);
      spellings.putIfAbsent(
          withStars(syntax.standard(syntax.ofMqtt(written.name))), Address.Kind.TOPIC);
    }
    String own = syntax.standardPattern(written.name);
    if (own != null) {
      spellings.put(own, written.kind);
    }

    List<ClientPattern> readings = new ArrayList<>();
    for (Map.Entry<String, Address.Kind> spelling : spellings.entrySet()) {
      if (NamePattern.isValid(spelling.getKey())
          && (written.queue == null || NamePattern.isValid(written.queue))) {
        readings.add(new ClientPattern(written, spelling.getKey(), spelling.getValue()));
      }
    }
    return ImmutableLists.copyOf(readings);
  }

  /** How many characters it matches literally, or {@link NamePattern#NO_MATCH}. */
  int literalsIn(DestinationName seen) {
    if (kind != Address.Kind.EITHER && !seen.canBe(kind)) {
      return NamePattern.NO_MATCH;
    }
    int literals = name.plainLiteralsIn(seen.text, seen.isReserved);
    if (literals == NamePattern.NO_MATCH && hasLevels && seen.text.indexOf('/') >= 0) {
      literals = name.plainLiteralsIn(NameSyntax.swapped(seen.text), seen.isReserved);
    }
    if (literals == NamePattern.NO_MATCH || queue == null) {
      return literals;
    }
    int ofQueue =
        seen.queue == null
            ? NamePattern.NO_MATCH
            : queue.plainLiteralsIn(seen.queue, seen.isReserved);
    return ofQueue == NamePattern.NO_MATCH ? ofQueue : literals + ofQueue;
  }

  boolean namesAQueueOfAnAddress() {
    return queue != null;
  }

  boolean startsWithLiteral() {
    return name.startsWithLiteral();
  }

  long heapBytes() {
    return 2 * name.heapBytes()
        + 2L * toString().length()
        + (queue == null ? 0 : queue.heapBytes());
  }

  /** Its name in the standard spelling. */
  @Override
  public String toString() {
    return name.toString();
  }

  /** Replaces MQTT's wildcard for one level. */
  private static String withStars(String dotted) {
    return dotted.replaceAll("(?<![^.])\\+(?![^.])", "*");
  }
}
