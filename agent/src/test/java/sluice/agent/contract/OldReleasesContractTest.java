package sluice.agent.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import sluice.agent.artemis.ArtemisInstrumentation;
import sluice.agent.classic.ClassicInstrumentation;
import sluice.testkit.ReleaseJars;

/** The contract on releases older than those that the adapters are compiled against. */
@Tag("slow")
class OldReleasesContractTest {
  @Nested
  class Classic5x14x5 extends JmsContract {
    @BeforeAll
    static void startBroker() throws Exception {
      startClassic("5.14.5");
    }
  }

  @Nested
  class Classic5x15x16 extends JmsContract {
    @BeforeAll
    static void startBroker() throws Exception {
      startClassic("5.15.16");
    }
  }

  @Nested
  class Artemis2x16x0 extends JmsContract {
    @BeforeAll
    static void startBroker() throws Exception {
      startArtemis("2.16.0");
    }
  }

  @Nested
  class Artemis2x19x1 extends JmsContract {
    @BeforeAll
    static void startBroker() throws Exception {
      startArtemis("2.19.1");
    }
  }

  @Nested
  class Artemis2x28x0 extends JmsContract {
    @BeforeAll
    static void startBroker() throws Exception {
      startArtemis("2.28.0");
    }
  }

  private static void startClassic(String version) throws Exception {
    ReleaseJars release = new ReleaseJars("Classic", version, List.of("broker"));
    ClassLoader host = new ReleaseLoader(release.jars(), EmbeddedClassic.class);
    assertThat(new ClassicInstrumentation().describe(host)).endsWith(version);
    JmsContract.start(EmbeddedClassic.class, host);
  }

  private static void startArtemis(String version) throws Exception {
    ReleaseJars release = new ReleaseJars("Artemis", version, List.of("server", "jms-client"));
    ClassLoader host = new ReleaseLoader(release.jars(), EmbeddedArtemis.class);
    assertThat(new ArtemisInstrumentation().describe(host)).endsWith(version);
    JmsContract.start(EmbeddedArtemis.class, host);
  }
}
