/**
 * The simulator's results, and their output as a table, as JSON or as a page with plots. Start with
 * {@link Prediction}.
 */
package sluice.agent.simulator.result;
