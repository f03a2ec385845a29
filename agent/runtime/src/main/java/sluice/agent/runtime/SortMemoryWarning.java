package sluice.agent.runtime;

import sluice.enforcement.order.SortMemoryBudget;

/** Says when overtaking has reached its limit. */
public final class SortMemoryWarning {
  private SortMemoryWarning() {}

  /** Bulk that stays behind is as it should be. */
  public static void note(SortMemoryBudget.Claim refused) {
    if (refused != SortMemoryBudget.Claim.BULK) {
      Log.once(
          "overtaking",
          "the memory for overtaking is used up, so some important messages wait in the order of their arrival");
    }
  }
}
