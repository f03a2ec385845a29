/**
 * The measurements that the control loops read. Start with {@link BottleneckMeter}, which measures
 * a link from the timing of acknowledgements. {@link LatencyTarget} counts how many messages meet a
 * policy's target.
 */
package sluice.enforcement.feedback;
