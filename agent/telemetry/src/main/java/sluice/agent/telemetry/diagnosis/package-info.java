/**
 * Watches a broker's traffic for a while and names its troubles, for {@code doctor} and {@code
 * init}. Start with {@link Diagnosis}.
 */
package sluice.agent.telemetry.diagnosis;
