/**
 * Writes and finds the log files of measured intervals. {@link LogFolder} writes and rotates them
 * in the agent, and {@link LogFileSet} reads them for a command.
 */
package sluice.agent.telemetry.log;
