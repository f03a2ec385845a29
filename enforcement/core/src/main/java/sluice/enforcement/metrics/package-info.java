/**
 * Counts and times the messages that pass the gates. Each gate writes its own {@link GateCounters}.
 * Start with {@link MetricsRegistry}, which adds them up by policy, link, destination and client.
 */
package sluice.enforcement.metrics;
