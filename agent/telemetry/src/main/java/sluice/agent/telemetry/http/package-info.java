/**
 * Serves telemetry over HTTP. Start with {@link WebServer}; {@link PrometheusMetrics} formats the
 * figures for Prometheus.
 */
package sluice.agent.telemetry.http;
