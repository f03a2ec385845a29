package sluice.agent.cli;

import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import sluice.agent.bootstrap.Agent;

/**
 * The entry point of the command line, {@code java -jar sluice-agent.jar}. Exits 0 on success, 1
 * for a bad file or a failed action, 2 for wrong usage.
 */
@Command(
    name = "sluice-agent.jar",
    description = {
      "Quality of service for JMS brokers and applications. To use it, start one with",
      "-javaagent:sluice-agent.jar=qos.yaml"
    },
    versionProvider = Main.Version.class,
    subcommands = {
      DoctorCommand.class,
      CheckCommand.class,
      ExplainCommand.class,
      PlanCommand.class,
      StatusCommand.class,
      TopCommand.class,
      ReportCommand.class,
      InitCommand.class,
      SchemaCommand.class,
      PauseCommand.class,
      OverrideCommand.class,
      ResumeCommand.class,
      AttachCommand.class,
      DetachCommand.class
    })
public final class Main {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Show the version.")
  boolean version;

  public static void main(String[] arguments) {
    System.exit(commandLine().execute(arguments));
  }

  static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setExpandAtFiles(false);
  }

  /**
   * Reads the version from the bootstrap package, the only one that is loaded with the jar's
   * manifest.
   */
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"Sluice " + Agent.class.getPackage().getImplementationVersion()};
    }
  }
}
