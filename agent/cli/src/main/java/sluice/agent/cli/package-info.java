/**
 * The command line, {@code java -jar sluice-agent.jar}, with one class for each command. Start with
 * {@link Main}, which lists the commands.
 */
package sluice.agent.cli;
