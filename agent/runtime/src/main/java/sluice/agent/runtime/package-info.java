/**
 * The running agent's shared services: the policy file, the background threads, the log, and
 * helpers for reaching into the host. Start with {@link AgentRuntime}. Adapters keep their state in
 * a {@link SideTable}, and reach non-public members through {@link RequiredMembers}.
 */
package sluice.agent.runtime;
