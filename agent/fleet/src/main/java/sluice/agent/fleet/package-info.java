/**
 * The threads and JMS connections with which an agent takes part in a fleet, a group of cooperating
 * agents. The decisions are made in {@code sluice.controller.fleet}. Start with {@link
 * FleetRunner}.
 */
package sluice.agent.fleet;
