/**
 * What an adapter needs of the agent apart from traffic control: the {@link Log}, threads and
 * timers, and the memory budget. Start with {@link AgentServices}.
 */
package sluice.spi.host;
