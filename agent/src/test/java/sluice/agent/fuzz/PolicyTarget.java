package sluice.agent.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import sluice.agent.runtime.ShaperChainBuilder;
import sluice.policy.match.DescribedMessage;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.ShaperDefinition;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyException;
import sluice.policy.parser.PolicyReader;
import sluice.policy.parser.WorkloadReader;
import sluice.policy.resolve.PolicyLinter;
import sluice.policy.resolve.PolicyResolver;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * Does what {@code check} and {@code explain} do. What follows a line of {@code ====} stands for
 * every other file, so nothing is read from disk. A text that starts with {@code classes} is a
 * load.
 */
public final class PolicyTarget {
  private static final Path MAIN = Path.of("qos.yaml");
  private static final Client CLIENT =
      new Client.Builder("connection")
          .user("crew-1")
          .role("admin")
          .clientId("a")
          .session("s")
          .bridge("b")
          .remote(InetAddress.getLoopbackAddress())
          .port(61616)
          .build();
  private static final List<Address> ADDRESSES =
      List.of(
          Address.of(Address.Kind.TOPIC, "images.a.b").through("jobs"),
          Address.of(Address.Kind.QUEUE, "jobs").asTemporary());
  private static final DescribedMessage MESSAGE =
      new DescribedMessage(Map.of("kind", "rescue", "n", "3"), 100_000, true, CLIENT);

  private PolicyTarget() {}

  public static void fuzzerTestOneInput(byte[] input) {
    accepts(input);
  }

  static boolean accepts(byte[] input) {
    String[] files = new String(input, ISO_8859_1).split("\n====\n", 2);
    PolicySnapshot snapshot;
    try {
      if (files[0].startsWith("classes")) {
        new WorkloadReader().addText("load.yaml", files[0]);
        return true;
      }
      snapshot =
          PolicyReader.read(
              MAIN,
              path ->
                  FileContent.of(
                      files[path.equals(MAIN) ? 0 : files.length - 1].getBytes(ISO_8859_1)));
      if (!namesCode(snapshot)) {
        new ShaperChainBuilder().prepare(snapshot);
      }
    } catch (PolicyException refusal) {
      if (refusal.location.line < 1
          || refusal.reason.isBlank()
          || refusal.getMessage().lines().count() != 1) {
        throw new AssertionError("a refusal is one line, with a place and a cause", refusal);
      }
      return false;
    }
    if (snapshot.summary().isBlank()
        || PolicyLinter.of(snapshot).stream().anyMatch(warning -> warning.location.line < 1)) {
      throw new AssertionError("check has nothing to show");
    }
    decide(snapshot.withObserved());
    return true;
  }

  /** Building these would open files and run what they hold. */
  private static boolean namesCode(PolicySnapshot snapshot) {
    return snapshot.withObserved().policies.stream()
        .filter(policy -> policy.shape != null)
        .flatMap(policy -> policy.shape.stream().flatMap(List::stream))
        .anyMatch(
            shape ->
                shape instanceof ShaperDefinition.Custom || shape instanceof ShaperDefinition.Xslt);
  }

  private static void decide(PolicySnapshot snapshot) {
    Set<String> conditions =
        snapshot.conditions.stream().map(each -> each.name).collect(Collectors.toSet());
    PolicySnapshot holding = snapshot.whileHolding(conditions);
    for (Address address : ADDRESSES) {
      new PolicyResolver(snapshot, "base", Operation.PUBLISH, CLIENT, address)
          .effectiveSettings(MESSAGE);
      PolicyResolver dispatch =
          new PolicyResolver(holding, "base", Operation.SUBSCRIBE, CLIENT, address);
      dispatch.effectiveSettings(MESSAGE);
      dispatch.sortRequirements();
    }
  }
}
