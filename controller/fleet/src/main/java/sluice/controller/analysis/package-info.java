/**
 * Statistics on a connection's delay. {@link DelayForecast} predicts that the delay will pass its
 * limit, and {@link DelayDiagnosis} finds the likely cause.
 */
package sluice.controller.analysis;
