package sluice.policy.match;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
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

  private ClientPattern(ClientName written, String standard) {
    kind = written.kind;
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
    Set<String> spellings = new LinkedHashSet<>();
    if (!written.name.equals(text)) {
      spellings.add(written.name);
    }
    if (written.kind == Address.Kind.EITHER && ClientName.mayBe(written.name)) {
      spellings.add(withStars(NameSyntax.swapped(written.name)));
      spellings.add(withStars(syntax.standard(syntax.ofMqtt(written.name))));
    }
    String own = syntax.standardPattern(written.name);
    if (own != null) {
      spellings.add(own);
    }

    List<ClientPattern> readings = new ArrayList<>();
    for (String spelling : spellings) {
      if (NamePattern.isValid(spelling)
          && (written.queue == null || NamePattern.isValid(written.queue))) {
        readings.add(new ClientPattern(written, spelling));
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
