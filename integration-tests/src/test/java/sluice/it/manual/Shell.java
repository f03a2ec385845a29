package sluice.it.manual;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import sluice.testbed.Jvm;

/** Runs the manual's commands as a reader would: in a folder that has the jar. */
final class Shell {
  private Shell() {}

  /** Starts the script, which ends at the first command that fails. */
  static Jvm start(Path folder, String script, Map<String, String> variables) throws IOException {
    Files.copy(Jvm.agentJar(), folder.resolve("sluice-agent.jar"));
    ProcessBuilder builder = new ProcessBuilder("bash", "-ec", script).directory(folder.toFile());
    builder.environment().putAll(variables);
    builder.environment().put("JAVA_HOME", Jvm.ownHome().toString());
    builder
        .environment()
        .put("PATH", Jvm.ownHome().resolve("bin") + File.pathSeparator + System.getenv("PATH"));
    return new Jvm(builder);
  }
}
