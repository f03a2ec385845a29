/**
 * Lets a command find other JVMs on this machine, load the agent into one, and query it. Start with
 * {@link RunningAgent} for queries and {@link AttachedJvm} for loading.
 */
package sluice.agent.cli.remote;
