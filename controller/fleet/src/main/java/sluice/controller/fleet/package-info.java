/**
 * One agent's part in a fleet, a group of agents that cooperate without a leader. Each period, a
 * broker's agent measures its connections, raises alarms, sends its state to the others, and
 * carries out or recommends changes. The caller supplies the threads and the network connections.
 * Start with {@link FleetMember}.
 */
package sluice.controller.fleet;
