/**
 * Plans changes in a fleet of brokers: moving clients, rerouting bridges and switching connectors.
 * It only proposes changes, each as a {@link Plan} that is evaluated on the fleet's {@link
 * Topology}. Start with {@link ClientPlanner} and {@link BridgePlanner}.
 */
package sluice.controller.plan;
