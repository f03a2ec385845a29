package sluice.agent.artemis;

import static sluice.agent.artemis.ArtemisInstrumentation.QUEUE;
import static sluice.agent.artemis.ArtemisInstrumentation.ROOT;
import static sluice.agent.artemis.ArtemisInstrumentation.SERVER;
import static sluice.agent.instrument.Hook.onEntry;

import java.util.Arrays;
import java.util.List;
import sluice.agent.instrument.Hook;

/**
 * The Artemis hooks that report arriving messages and consumers, for the rules that drop messages.
 */
final class DropHookList {
  static final List<Hook> HOOKS =
      Arrays.asList(
          onEntry(QUEUE, "addTail(L" + SERVER + "MessageReference;Z)", "drop.ArrivalHooks.adding"),
          onEntry(
              QUEUE, "addHead(L" + SERVER + "MessageReference;Z)", "drop.ArrivalHooks.addingAhead"),
          onEntry(
              QUEUE,
              "addSorted(L" + SERVER + "MessageReference;Z)",
              "drop.ArrivalHooks.addingAhead"),
          onEntry(
              ROOT + "core/postoffice/impl/PostOfficeImpl",
              "processRoute(",
              "drop.ArrivalHooks.routing"),
          onEntry(QUEUE, "refAdded(", "drop.ArrivalHooks.listing"),
          onEntry(QUEUE, "resume()", "drop.ArrivalHooks.resuming"),
          onEntry(QUEUE, "addConsumer(", "drop.ArrivalHooks.subscribing"));

  private DropHookList() {}
}
