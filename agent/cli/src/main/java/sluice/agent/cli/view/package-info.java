/**
 * Formats an agent's measurements as the output of commands: {@link StatusView} for {@code status},
 * {@link TopView} for {@code top}, {@link RunView} for {@code report} and {@link StarterPolicyFile}
 * for {@code init}.
 */
package sluice.agent.cli.view;
