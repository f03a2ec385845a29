package sluice.agent.classic;

import static sluice.agent.classic.ClassicProvider.ADD;
import static sluice.agent.classic.ClassicProvider.DURABLE;
import static sluice.agent.classic.ClassicProvider.QUEUE;
import static sluice.agent.classic.ClassicProvider.ROOT;
import static sluice.agent.classic.ClassicProvider.SUBSCRIBE;
import static sluice.agent.classic.ClassicProvider.TOPIC;
import static sluice.agent.weave.Hook.insteadOf;
import static sluice.agent.weave.Hook.onEntry;

import java.util.Arrays;
import java.util.List;
import sluice.agent.weave.Hook;

/** The hooks that serve the drop rules. */
final class DropHookList {
  static final List<Hook> HOOKS =
      Arrays.asList(
          onEntry(QUEUE, "start()", "drop.ArrivalHooks.starting"),
          onEntry(QUEUE, "cursorAdd(", "drop.ArrivalHooks.queueing"),
          onEntry(QUEUE, "tryCursorAdd(", "drop.ArrivalHooks.queueing"),
          insteadOf(
              "PendingMessageCursor.addMessageLast(",
              QUEUE,
              "doPendingCursorAdditions()",
              "drop.ArrivalHooks.add"),
          insteadOf(
              "BrokerSupport.resendNoCopy(",
              ROOT + "broker/region/RegionBroker",
              "sendToDeadLetterQueue(",
              "drop.DeadLetters.resend"),
          onEntry(TOPIC, ADD, "drop.ArrivalHooks.adding"),
          onEntry(DURABLE, ADD, "drop.ArrivalHooks.adding"),
          onEntry(DURABLE, SUBSCRIBE, "drop.ArrivalHooks.subscribing"));

  private DropHookList() {}
}
