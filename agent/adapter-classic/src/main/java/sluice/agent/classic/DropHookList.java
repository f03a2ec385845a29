package sluice.agent.classic;

import static sluice.agent.classic.ClassicInstrumentation.ADD;
import static sluice.agent.classic.ClassicInstrumentation.DURABLE;
import static sluice.agent.classic.ClassicInstrumentation.QUEUE;
import static sluice.agent.classic.ClassicInstrumentation.ROOT;
import static sluice.agent.classic.ClassicInstrumentation.SUBSCRIBE;
import static sluice.agent.classic.ClassicInstrumentation.TOPIC;
import static sluice.agent.instrument.Hook.insteadOf;
import static sluice.agent.instrument.Hook.onEntry;

import java.util.Arrays;
import java.util.List;
import sluice.agent.instrument.Hook;

/** The hooks in ActiveMQ Classic that serve the drop rules. */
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
