package sluice.agent.contract;

import org.junit.jupiter.api.BeforeAll;

class ArtemisContractTest extends JmsContract {
  @BeforeAll
  static void startBroker() throws Exception {
    start(EmbeddedArtemis.class);
  }
}
