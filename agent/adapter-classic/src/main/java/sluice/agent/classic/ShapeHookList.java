package sluice.agent.classic;

import static sluice.agent.classic.ClassicInstrumentation.PREFETCH;
import static sluice.agent.classic.ClassicInstrumentation.ROOT;
import static sluice.agent.classic.ClassicInstrumentation.SET_MESSAGE;
import static sluice.agent.classic.ClassicInstrumentation.TOPIC;
import static sluice.agent.instrument.Hook.insteadOf;

import java.util.Arrays;
import java.util.List;
import sluice.agent.instrument.Hook;

/** The hooks in ActiveMQ Classic that send a shaped copy in place of a message. */
final class ShapeHookList {
  static final List<Hook> HOOKS =
      Arrays.asList(
          insteadOf(SET_MESSAGE, TOPIC, "dispatch(", "dispatch.ShapeHooks.setMessage"),
          insteadOf(
              SET_MESSAGE, PREFETCH, "createMessageDispatch(", "dispatch.ShapeHooks.setMessage"),
          insteadOf(
              "Broker.preProcessDispatch(",
              ROOT + "broker/TransportConnection",
              "processDispatch(",
              "dispatch.ShapeHooks.preProcess"));

  private ShapeHookList() {}
}
