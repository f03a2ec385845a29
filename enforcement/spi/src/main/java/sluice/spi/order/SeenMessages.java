package sluice.spi.order;

import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Works out which unacknowledged messages the application of one OpenWire consumer has seen, so
 * that those are marked as redelivered. Its caller guards it.
 *
 * <p>A closing consumer names only the last message that it saw, by the broker's number for it.
 * Brokers take all with a lower number for seen, which holds only if messages were sent in the
 * order of their numbers. Otherwise a repeat would go unmarked, and a message that others overtook
 * could use up its redeliveries unseen.
 */
public final class SeenMessages {
  /** Unacknowledged, and sent before one that was acknowledged. */
  private final Set<Long> passedOver = new HashSet<>();

  private long lastAcknowledged = -1;

  /** Notes a message that was sent before one which is being acknowledged, and is not itself. */
  public void passedOver(long number) {
    passedOver.add(number);
  }

  public void acknowledged(long number) {
    lastAcknowledged = number;
    if (!passedOver.isEmpty()) {
      passedOver.remove(number);
    }
  }

  /** Whether most of what is kept is about messages that have left in some other way. */
  public boolean needsTrim(int unacknowledgedCount) {
    return passedOver.size() > 2 * unacknowledgedCount;
  }

  /** Forgets all but the given messages. */
  public void trim(List<Long> unacknowledged) {
    passedOver.retainAll(new HashSet<>(unacknowledged));
  }

  /**
   * The numbers of those that were seen.
   *
   * @param unacknowledged in the order in which they were sent
   * @param lastSeen the number that the closing consumer names
   */
  public Set<Long> among(List<Long> unacknowledged, long lastSeen) {
    int place = unacknowledged.lastIndexOf(lastSeen);
    if (place < 0 && lastSeen != lastAcknowledged) {
      // A closing session names the highest of its consumers' numbers. Ours is at most that.
      place = unacknowledged.size() - 1;
      while (place >= 0 && unacknowledged.get(place) > lastSeen) {
        place--;
      }
    }
    Set<Long> seen = new HashSet<>(unacknowledged.subList(0, place + 1));
    seen.addAll(passedOver);
    return seen;
  }
}
