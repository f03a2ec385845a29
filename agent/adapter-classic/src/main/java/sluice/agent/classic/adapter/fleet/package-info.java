/**
 * Lets a fleet measure a Classic broker's connections, move its clients and change its network
 * bridges. Start with {@link FleetAdapter}, which lists each {@link ClassicClient} and {@link
 * ClassicBridge}.
 */
package sluice.agent.classic.adapter.fleet;
