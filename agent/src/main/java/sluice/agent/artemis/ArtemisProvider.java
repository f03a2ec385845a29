package sluice.agent.artemis;

import static sluice.agent.weave.Hook.Trait.FIRST_CALL_ONLY;
import static sluice.agent.weave.Hook.Trait.WITH_ARGUMENTS;
import static sluice.agent.weave.Hook.insteadOf;
import static sluice.agent.weave.Hook.onEntry;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import sluice.agent.runtime.Log;
import sluice.agent.weave.Hook;
import sluice.agent.weave.Provider;

/** Every place where Artemis is hooked. */
public final class ArtemisProvider implements Provider {
  private static final String ROOT = "org/apache/activemq/artemis/";
  private static final String SERVER = ROOT + "core/server/";
  private static final String CONSUMER = SERVER + "impl/ServerConsumerImpl";
  private static final String LARGE_MESSAGE = CONSUMER + "$CoreLargeMessageDeliverer";
  private static final String HANDLE = "handle(L" + SERVER + "MessageReference;)";

  private static final List<Hook> HOOKS =
      Collections.unmodifiableList(
          Arrays.asList(
              onEntry(SERVER + "impl/ActiveMQServerImpl", "start()", "BrokerHooks.starting"),
              insteadOf(
                  "PostOffice.route(L" + ROOT + "api/core/Message;L" + SERVER + "RoutingContext;Z)",
                  SERVER + "impl/ServerSessionImpl",
                  "doSend(",
                  "BrokerHooks.route"),
              onEntry(CONSUMER, "promptDelivery()", "BrokerHooks.consumerReady"),
              onEntry(CONSUMER, "removeItself()", "BrokerHooks.consumerClosing"),
              // The gates.
              insteadOf(
                  "SessionCallback.isWritable(",
                  CONSUMER,
                  HANDLE,
                  "GateHooks.consumerMaySend",
                  WITH_ARGUMENTS),
              insteadOf(
                  "ClientSessionInternal.isWritable(",
                  SERVER + "cluster/impl/BridgeImpl",
                  HANDLE,
                  "GateHooks.bridgeMaySend",
                  WITH_ARGUMENTS),
              insteadOf(
                  "AtomicInteger.get()",
                  LARGE_MESSAGE,
                  "deliver()",
                  "LargeMessageHooks.creditsIfAdmitted",
                  FIRST_CALL_ONLY),
              insteadOf(
                  "Math.min(JJ)", LARGE_MESSAGE, "deliver()", "LargeMessageHooks.chunkLength"),
              // A held consumer is neither out of messages nor slow.
              insteadOf(
                  "Executor.execute(",
                  CONSUMER,
                  "forceDelivery(JLjava/lang/Runnable;)",
                  "HeldConsumerHooks.answerWhenNotHeld",
                  FIRST_CALL_ONLY),
              insteadOf(
                  "ServerConsumerImpl.getRate()",
                  SERVER + "impl/QueueImpl$SlowConsumerReaperRunnable",
                  "run()",
                  "HeldConsumerHooks.rateUnlessHeld")));

  /** The name and version of the broker in this loader. */
  public static String nameIn(ClassLoader host) {
    Properties version = new Properties();
    try (InputStream in = host.getResourceAsStream("activemq-version.properties")) {
      if (in != null) {
        version.load(in);
      }
    } catch (IOException e) {
      Log.fault("reading the broker's version", e);
    }
    return "Artemis " + version.getProperty("activemq.version.versionName", "of unknown version");
  }

  @Override
  public String describe(ClassLoader host) {
    return nameIn(host);
  }

  @Override
  public List<Hook> hooks() {
    return HOOKS;
  }

  @Override
  public String adapterPackage() {
    return "sluice.agent.artemis.adapter";
  }
}
