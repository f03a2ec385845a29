/**
 * Models and inputs for the {@code plan} command, which predicts how traffic will fare. {@link
 * ObservedLoad} turns a broker's logs into a load to simulate, and {@link QueueDesignModel}
 * compares two designs of a message queue. The simulated broker is in the {@code broker}
 * subpackage.
 */
package sluice.agent.simulator;
