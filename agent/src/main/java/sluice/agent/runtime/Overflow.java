package sluice.agent.runtime;

import sluice.enforcement.order.Room;

/** Says when overtaking has reached its limit. */
public final class Overflow {
  private Overflow() {}

  /** Bulk that stays behind is as it should be. */
  public static void note(Room.Claim refused) {
    if (refused != Room.Claim.BULK) {
      Log.once(
          "overtaking",
          "the memory for overtaking is used up, so some important messages wait in the order of their arrival");
    }
  }
}
