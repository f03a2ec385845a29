/**
 * A discrete-event simulation of a broker, its clients and its network links, which runs Sluice's
 * real enforcement code on a simulated clock. Start with {@link Scenario}.
 */
package sluice.agent.simulator.broker;
