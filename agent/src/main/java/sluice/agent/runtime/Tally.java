package sluice.agent.runtime;

import java.util.ArrayList;
import java.util.List;
import sluice.enforcement.drop.Drop;
import sluice.enforcement.drop.Waiting;
import sluice.enforcement.meter.Count;
import sluice.enforcement.meter.Ledger;
import sluice.enforcement.meter.Meter;
import sluice.enforcement.meter.Side;
import sluice.enforcement.meter.Timing;
import sluice.policy.match.Address;
import sluice.policy.model.Policy;
import sluice.policy.text.Printable;

/** Counts what a policy does to single messages, and logs the first of each kind. */
public final class Tally {
  private static final Ledger LEDGER = Sluice.get().enforcer.ledger;

  private Tally() {}

  /** Takes the policy's key that dropped it. */
  public static void dropped(Side side, Policy policy, String key, Address address) {
    Meter meter = LEDGER.meter(side, policy.name);
    if (meter.get(Count.DROPPED) == 0) {
      String name = Printable.quoted(policy.name);
      Log.once(
          "dropping " + name,
          "policy "
              + name
              + " dropped a message of "
              + Printable.quoted(address.name)
              + " ("
              + key
              + ") -- further ones are only counted");
    }
    meter.add(Count.DROPPED, 1);
  }

  /** Takes how long the message waited for its shaper. */
  public static void shaped(Side side, Policy policy, long nanos) {
    Meter meter = LEDGER.meter(side, policy.name);
    meter.add(Count.SHAPED, 1);
    meter.time(Timing.SHAPING, nanos);
  }

  /**
   * Only the first is logged, since a reason can hold words from the message.
   *
   * @param fate what became of the message, as in "went as it was"
   */
  public static void unshaped(Side side, Policy policy, String fate, String reason) {
    LEDGER.meter(side, policy.name).add(Count.UNSHAPED, 1);
    String name = Printable.quoted(policy.name);
    Log.once(
        "shaping " + name,
        "policy "
            + name
            + " could not shape a message, which "
            + fate
            + ": "
            + reason.substring(0, Math.min(reason.length(), 200))
            + " -- further ones are only counted");
  }

  public static void refused(Policy policy) {
    LEDGER.meter(Side.APPLICATION, policy.name).add(Count.REFUSED, 1);
  }

  /**
   * Carries out each drop and counts it. One that fails does not keep the others from going.
   * Returns those that the expiry path refused, which the caller must put back.
   */
  public static <T extends Waiting> List<Drop<T>> carryOut(
      List<Drop<T>> drops, Disposal<T> disposal) {
    List<Drop<T>> refused = new ArrayList<>();
    for (Drop<T> drop : drops) {
      try {
        if ((drop.expires && !refused.isEmpty()) || !disposal.dispose(drop)) {
          refused.add(drop);
        } else {
          dropped(Side.BROKER, drop.policy, drop.cause.key, drop.message.address());
        }
      } catch (Exception | LinkageError fault) {
        Log.fault("dropping", fault);
      }
    }
    return refused;
  }

  /** A provider's way to be rid of a message that has left its line. */
  public interface Disposal<T extends Waiting> {
    /** False, with nothing done, if the expiry path has no room for it. */
    boolean dispose(Drop<T> drop) throws Exception;
  }
}
