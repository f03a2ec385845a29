/**
 * Records what a broker's queues and messages do during a diagnosis, in bounded memory. Start with
 * {@link Recording}.
 */
package sluice.agent.telemetry.diagnosis.recording;
