/**
 * The data model and text format that all reports share. Start with {@link Sample}, which holds
 * rows of figures and latency histograms. {@link Sampler} takes samples, and {@link SampleWriter}
 * and {@link SampleReader} convert them to and from the log format.
 */
package sluice.agent.telemetry.sample;
