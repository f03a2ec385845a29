package sluice.agent.jms.container;

import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.SideTable;
import sluice.spi.application.Admission;

/**
 * Carries admissions from the gate to the threads that call the beans. Each is filed under an
 * object of the adapter's that travels with its message.
 */
final class Admissions {
  private final SideTable<Object, Slot> slots = new SideTable<>(Admissions::cancel);

  void put(Object carrier, Admission admission) {
    Slot slot = slots.put(carrier, null, new Slot());
    cancel(slot);
    slot.admission = admission;
  }

  /** Null if the message has passed no gate, or is delivered for a second time. */
  @Nullable Admission take(@Nullable Object carrier) {
    Slot slot = carrier == null ? null : slots.get(carrier);
    if (slot == null) {
      return null;
    }
    Admission admission = slot.admission;
    slot.admission = null;
    return admission;
  }

  private static void cancel(Slot slot) {
    Admission unused = slot.admission;
    if (unused != null) {
      unused.cancel();
    }
  }

  private static final class Slot {
    volatile @Nullable Admission admission;
  }
}
