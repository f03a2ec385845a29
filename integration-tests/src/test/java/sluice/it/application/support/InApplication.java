package sluice.it.application.support;

import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;

/**
 * Runs a test's body in an application's JVM that has the packaged agent, and is shared by the
 * tests of a class.
 */
final class InApplication implements BeforeAllCallback, InvocationInterceptor {
  private static final ExtensionContext.Namespace STORE =
      ExtensionContext.Namespace.create(InApplication.class);
  private static final AtomicInteger APPLICATIONS = new AtomicInteger();

  @Override
  public void beforeAll(ExtensionContext context) throws Exception {
    Broker classic = StockBrokers.of(BrokerKind.CLASSIC_6);
    Broker artemis = StockBrokers.of(BrokerKind.ARTEMIS_2_56);
    // It is removed with the broker's own files.
    Path folder =
        Files.createDirectory(
            classic.policyFile().resolveSibling("a" + APPLICATIONS.incrementAndGet()));
    Path policy = Files.writeString(folder.resolve("qos.yaml"), "mode: off");
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
                "-Dclassic.url=" + classic.url(),
                "-Dartemis.url=" + artemis.url(),
                "-Dpolicy=" + policy,
                "-Dapplication=" + folder.getFileName(),
                "-Dsluice.jar=" + Jvm.agentJar(),
                "-Dsluice.brokers=" + System.getProperty("sluice.brokers"),
                "-cp",
                System.getProperty("java.class.path"),
                Application.class.getName()));
    if (!context.getRequiredTestClass().isAnnotationPresent(ApplicationTest.WithoutFlag.class)) {
      arguments.add(0, "-javaagent:" + Jvm.agentJar() + "=" + policy);
    }
    context.getStore(STORE).put("application", new Jvm(Matrix.javaHome(Matrix.java()), arguments));
    classic.jvm().awaitLine("host: ready", 0);
    artemis.jvm().awaitLine("host: ready", 0);
  }

  @Override
  public void interceptTestMethod(
      Invocation<Void> invocation,
      ReflectiveInvocationContext<Method> call,
      ExtensionContext context)
      throws Exception {
    invocation.skip();
    Jvm application = context.getStore(STORE).get("application", Jvm.class);
    int seen = application.output().size();
    application.sendLine(
        call.getTargetClass().getName()
            + " "
            + call.getExecutable().getName()
            + " "
            + call.getArguments().stream().map(Object::toString).collect(Collectors.joining(" ")));
    String verdict = application.awaitLine(Application.VERDICT, seen);
    String output = application.output().stream().skip(seen).collect(Collectors.joining("\n"));
    if (!verdict.endsWith("passed") || output.contains("unmanaged")) {
      throw new AssertionError(output);
    }
  }

  @Override
  public void interceptTestTemplateMethod(
      Invocation<Void> invocation,
      ReflectiveInvocationContext<Method> call,
      ExtensionContext context)
      throws Exception {
    interceptTestMethod(invocation, call, context);
  }
}
