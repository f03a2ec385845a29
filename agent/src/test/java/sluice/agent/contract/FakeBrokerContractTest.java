package sluice.agent.contract;

import sluice.testkit.BrokerUnderTest;
import sluice.testkit.FakeBroker;

class FakeBrokerContractTest extends AgentContract {
  private final FakeBroker broker = new FakeBroker(AGENT.runtime.pipeline, System::nanoTime);

  @Override
  protected BrokerUnderTest broker() {
    return broker;
  }
}
