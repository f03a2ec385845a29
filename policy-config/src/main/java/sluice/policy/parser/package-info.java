/**
 * Parses and validates YAML policy files, with errors that name the file, the line and the likely
 * fix. Start with {@link PolicyReader}, which hands the sections to the other readers. {@link
 * WorkloadReader} reads the traffic descriptions for the {@code plan} command.
 */
package sluice.policy.parser;
