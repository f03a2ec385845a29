package sluice.agent.cli;

import java.io.PrintWriter;
import picocli.CommandLine.Command;
import sluice.agent.text.Resources;

/** The {@code schema} command: prints the JSON Schema of the policy file. */
@Command(name = "schema", description = "Print the policy file's JSON Schema, for an editor.")
final class SchemaCommand extends Subcommand {
  @Override
  boolean run(PrintWriter out) {
    out.print(Resources.text("sluice/policy/policy.schema.json"));
    return true;
  }
}
