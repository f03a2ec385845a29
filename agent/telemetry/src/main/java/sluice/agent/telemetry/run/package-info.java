/**
 * Merges measured intervals into totals and a timeline, and presents them as JSON or as an HTML
 * page. Start with {@link Run}, then {@link ReportPage}.
 */
package sluice.agent.telemetry.run;
