package sluice.agent.instrument;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.bytebuddy.jar.asm.ClassReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.agent.instrument.check.AdapterCheck;
import sluice.agent.instrument.check.NamedMember;
import sluice.agent.jms.instrument.ContainerMethod;
import sluice.agent.jms.instrument.JmsMethod;
import sluice.agent.jms.instrument.Namespace;

/** The page of hooks says what the code does. */
class HooksTest {
  private static final Pattern REFLECTION =
      Pattern.compile("\\b(Required|Optional)Members\\.\\w+\\(");
  private static final Pattern REQUIRED =
      Pattern.compile("\\bRequiredMembers\\.(?!has|fieldOrNull|methodOrNull|handleOrNull)\\w+\\(");
  private static final Pattern NAME = Pattern.compile("\"(?:[\\w.$]*#)?([\\w$]+)(\\(\\))?\"");

  @ParameterizedTest
  @ValueSource(strings = {"Classic", "Artemis", "Qpid"})
  void listsEveryHookInOrder(String broker) {
    assertThat(HooksPage.table(broker + "'s hooks").stream().map(row -> row.subList(0, 3)))
        .containsExactlyElementsOf(
            ReleaseCheck.PROVIDERS.get(broker).hooks().stream().map(HooksPage::cellsOf).toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {"Classic", "Artemis", "Qpid"})
  void listsEveryMemberThatIsReachedByName(String broker) throws IOException {
    List<String> listed =
        HooksPage.table(broker + "'s members").stream()
            .flatMap(row -> Stream.of(row.get(1).replace("()", "").split(", ", -1)))
            .toList();
    assertThat(namesReachedBy(broker, REFLECTION)).hasSameElementsAs(listed);
  }

  /** A member that is missing here needs a class literal or its full name. */
  @ParameterizedTest
  @ValueSource(strings = {"Classic", "Artemis", "Qpid"})
  void everyRequiredMemberIsCheckedBeforeWeaving(String broker) throws IOException {
    AdapterCheck check =
        new AdapterCheck(ReleaseCheck.PROVIDERS.get(broker), getClass().getClassLoader());
    List<NamedMember> checked = new ArrayList<>(check.namedMembers);
    for (String type :
        ReleaseCheck.classesOfOtherReleases(
            ReleaseCheck.PROVIDERS.get(broker), getClass().getClassLoader())) {
      checked.addAll(NamedMember.usedBy(new ClassReader(type)));
    }
    if (broker.equals("Artemis")) {
      // No hook leads to it here, since the AMQP module is absent.
      checked.addAll(
          NamedMember.usedBy(
              new ClassReader("sluice.agent.artemis.adapter.dispatch.AmqpLargeMessageHooks")));
    }

    assertThat(checked.stream().map(NamedMember::name))
        .hasSameElementsAs(namesReachedBy(broker, REQUIRED));
  }

  @Test
  void listsEveryJmsMethod() {
    Set<String> hooked = new TreeSet<>();
    for (JmsMethod method : JmsMethod.values()) {
      if (method.kind == JmsMethod.Kind.NOTICE) {
        continue;
      }
      for (String type : method.interfacesIn(Namespace.JAVAX)) {
        hooked.add(
            type.replace(Namespace.JAVAX.prefix, "")
                + "."
                + method.signatureIn(Namespace.JAVAX).replaceAll("\\(.*", ""));
      }
    }
    assertThat(
            HooksPage.table("JMS clients").stream()
                .flatMap(
                    row ->
                        Stream.of(row.get(1).replace("…", "").split(", ", -1))
                            .map(method -> row.get(0) + "." + method)))
        .containsExactlyInAnyOrderElementsOf(hooked);
  }

  @Test
  void listsEveryMethodOfAResourceAdapter() {
    assertThat(HooksPage.table("Resource adapters").stream().map(row -> row.get(0)))
        .containsExactlyElementsOf(
            Stream.of(ContainerMethod.values())
                .map(
                    method ->
                        (method.className.replaceAll(".*[/$]", "") + "." + method.methodName)
                            .replaceFirst("^\\.", ""))
                .toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {"Classic", "Artemis", "Qpid"})
  void fitsTheReleaseThatTheAdapterIsCompiledAgainst(String broker) throws Exception {
    List<Path> jars =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(entry -> entry.endsWith(".jar"))
            // Qpid's jars have classes that are named like those of the others' AMQP modules.
            .filter(entry -> broker.equals("Qpid") || !entry.matches(".*(proton-j|qpid-broker)-.*"))
            .map(Path::of)
            .toList();
    assertThat(ReleaseCheck.problemsOf(broker, jars)).isEmpty();
  }

  private static Set<String> namesReachedBy(String broker, Pattern calls) throws IOException {
    Set<String> reached = new TreeSet<>();
    String folder = ReleaseCheck.PROVIDERS.get(broker).adapterPackage().replace('.', '/');
    try (Stream<Path> files =
        Files.walk(
            Path.of("adapter-" + broker.toLowerCase(Locale.ROOT), "src/main/java", folder))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        reached.addAll(namesReachedIn(Files.readString(file), calls));
      }
    }
    return reached;
  }

  /** The string literals among the arguments of each reflective call. */
  private static List<String> namesReachedIn(String source, Pattern calls) {
    List<String> names = new ArrayList<>();
    Matcher call = calls.matcher(source);
    while (call.find()) {
      int end = call.end();
      for (int depth = 1; depth > 0; end++) {
        depth += source.charAt(end) == '(' ? 1 : source.charAt(end) == ')' ? -1 : 0;
      }
      NAME.matcher(source).region(call.end(), end).results().forEach(at -> names.add(at.group(1)));
    }
    return names;
  }
}
