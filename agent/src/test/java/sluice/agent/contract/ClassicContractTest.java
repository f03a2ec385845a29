package sluice.agent.contract;

import org.junit.jupiter.api.BeforeAll;

class ClassicContractTest extends JmsContract {
  @BeforeAll
  static void startBroker() throws Exception {
    start(EmbeddedClassic.class);
  }
}
