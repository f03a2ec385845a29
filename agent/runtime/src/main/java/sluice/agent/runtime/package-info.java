/**
 * Runs the core in a JVM: its threads, its policy file and its log. Start with {@link
 * AgentRuntime}.
 */
package sluice.agent.runtime;
