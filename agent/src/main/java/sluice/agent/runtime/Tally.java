package sluice.agent.runtime;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import sluice.enforcement.drop.Drop;
import sluice.enforcement.drop.Waiting;
import sluice.policy.match.Address;
import sluice.policy.text.Printable;

/** How many messages one policy has dropped and shaped, and how many it could not shape. */
public final class Tally {
  private static final Map<String, Tally> BY_POLICY = new ConcurrentHashMap<>();

  private final String policy;
  private final LongAdder dropped = new LongAdder();
  private final LongAdder shaped = new LongAdder();
  private final LongAdder failed = new LongAdder();

  private volatile boolean hasDropped;

  private Tally(String policy) {
    this.policy = Printable.quoted(policy);
  }

  public static Tally of(String policy) {
    return BY_POLICY.computeIfAbsent(policy, Tally::new);
  }

  static Stream<String> lines() {
    return BY_POLICY.values().stream().flatMap(Tally::describe).sorted();
  }

  private Stream<String> describe() {
    return Stream.of(
            dropped.sum() == 0 ? "" : dropped + " messages dropped",
            shaped.sum() + failed.sum() == 0
                ? ""
                : shaped + " messages shaped, " + failed + " could not be")
        .filter(text -> !text.isEmpty())
        .map(text -> policy + ": " + text);
  }

  /** Takes the policy's key that dropped it. */
  public void dropped(String key, Address address) {
    if (!hasDropped) {
      hasDropped = true;
      Log.once(
          "dropping " + policy,
          "policy "
              + policy
              + " dropped a message of "
              + Printable.quoted(address.name)
              + " ("
              + key
              + ") -- further ones are only counted");
    }
    dropped.increment();
  }

  public void shaped() {
    shaped.increment();
  }

  /** Only the first is logged, since a reason can hold words from the message. */
  public void failed(String reason) {
    failed.increment();
    Log.once(
        "shaping " + policy,
        "policy "
            + policy
            + " could not shape a message, which went as it was: "
            + reason.substring(0, Math.min(reason.length(), 200))
            + " -- further ones are only counted");
  }

  /** Carries out each drop and counts it. One that fails does not keep the others from going. */
  public static <T extends Waiting> void carryOut(List<Drop<T>> drops, Disposal<T> disposal) {
    for (Drop<T> drop : drops) {
      try {
        disposal.dispose(drop);
        of(drop.policy.name).dropped(drop.cause.key, drop.message.address());
      } catch (Exception | LinkageError fault) {
        Log.fault("dropping", fault);
      }
    }
  }

  /** A provider's way to be rid of a message that has left its line. */
  public interface Disposal<T extends Waiting> {
    void dispose(Drop<T> drop) throws Exception;
  }
}
