/**
 * Writes Sluice's lines to the logging of the host, without linking to it or starting it. Start
 * with {@link sluice.agent.runtime.logging.HostLog}.
 */
package sluice.agent.runtime.logging;
