package sluice.agent.runtime;

import sluice.enforcement.order.SortMemoryBudget;

/** Warns once when the memory for sorting messages is used up. */
public final class SortMemoryWarning {
  private SortMemoryWarning() {}

  /**
   * Notes a refused request for memory. One for bulk traffic needs no warning, since that belongs
   * at the back anyway.
   */
  public static void note(SortMemoryBudget.Claim refused) {
    if (refused != SortMemoryBudget.Claim.BULK) {
      Log.once(
          "overtaking",
          "the memory for overtaking is used up, so some important messages wait in the order of their arrival");
    }
  }
}
