/**
 * Measures the delay of one connection or bridge, and decides whether it is in alarm. A broker's
 * adapter feeds a {@link DelaySampler}, which a {@link LinkMonitor} reads once each period.
 */
package sluice.controller.link;
