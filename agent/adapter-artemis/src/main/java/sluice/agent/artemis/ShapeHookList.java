package sluice.agent.artemis;

import static sluice.agent.artemis.ArtemisInstrumentation.CONSUMER;
import static sluice.agent.artemis.ArtemisInstrumentation.HANDLE;
import static sluice.agent.artemis.ArtemisInstrumentation.QUEUE;
import static sluice.agent.artemis.ArtemisInstrumentation.SERVER;
import static sluice.agent.instrument.Hook.Trait.WITH_ARGUMENTS;
import static sluice.agent.instrument.Hook.insteadOf;

import java.util.Arrays;
import java.util.List;
import sluice.agent.instrument.Hook;

/** The Artemis hooks that send a shaped copy in place of a message. */
final class ShapeHookList {
  static final List<Hook> HOOKS =
      Arrays.asList(
          insteadOf(
              "ReusableLatch.countUp()",
              CONSUMER,
              HANDLE,
              "dispatch.ShapeHooks.handled",
              WITH_ARGUMENTS),
          insteadOf(
              "Consumer.proceedDeliver(", QUEUE, "proceedDeliver(", "dispatch.ShapeHooks.proceed"),
          insteadOf(
              "ServerConsumerImpl.proceedDeliver(",
              CONSUMER + "$BrowserDeliverer",
              "run(",
              "dispatch.ShapeHooks.browse"),
          insteadOf(
              "BridgeImpl.beforeForward(",
              SERVER + "cluster/impl/BridgeImpl",
              HANDLE,
              "dispatch.ShapeHooks.beforeForward"));

  private ShapeHookList() {}
}
