package sluice.agent.contract;

import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import sluice.agent.qpid.QpidInstrumentation;
import sluice.spi.BrokerFeature;

class QpidContractTest extends JmsContract {
  @BeforeAll
  static void startBroker() throws Exception {
    start(EmbeddedQpid.class);
  }

  @Override
  protected Set<BrokerFeature> unsupported() {
    return new QpidInstrumentation().unsupported(getClass().getClassLoader());
  }
}
