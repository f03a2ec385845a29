package sluice.agent.contract;

import sluice.testkit.FakeBroker;
import sluice.testkit.TestBroker;

class FakeBrokerContractTest extends AgentContract {
  private final FakeBroker broker = new FakeBroker(AGENT.runtime.pipeline, System::nanoTime);

  @Override
  protected TestBroker broker() {
    return broker;
  }
}
