/**
 * Publishes what Sluice measures: through JMX, logs and HTTP, and in answers to the command line.
 * Start with {@link Telemetry}. {@link StatusQuery} describes how a command asks a running agent.
 */
package sluice.agent.telemetry;
