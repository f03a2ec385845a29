/** Has one check for each trouble that a diagnosis can name. Each gives a {@link Finding}. */
package sluice.agent.telemetry.diagnosis.trouble;
