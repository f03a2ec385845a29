package sluice.agent.cli.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcessesTest {
  private static final String JVM = "7f00-7f01 r-xp /jdk/lib/server/libjvm.so";

  @TempDir Path proc;

  private void process(int pid, String maps, String thread, String... command) throws IOException {
    Path folder = proc.resolve(String.valueOf(pid));
    Files.writeString(Files.createDirectories(folder.resolve("task/1")).resolve("comm"), thread);
    Files.writeString(folder.resolve("maps"), maps);
    Files.writeString(folder.resolve("cmdline"), String.join("\0", command));
  }

  @Test
  void findsOnlyOtherJvmsWithSluice() throws IOException {
    assumeTrue(File.separatorChar == '/', "needs symbolic links");
    process(1, JVM, "sluice-command", "java");
    process(2, JVM, "sluice-report", "java");
    process(3, JVM, "java", "java", "-javaagent:/opt/sluice-agent.jar=qos.yaml");
    process(4, JVM, "java", "java", "-javaagent:/opt/sluice/other.jar=sluice.jar");
    process(5, "", "sluice-report", "sh", "-javaagent:/opt/sluice-agent.jar=qos.yaml");
    Files.createSymbolicLink(proc.resolve("self"), proc.resolve("1"));

    assertThat(new Processes(proc).withSluice()).containsExactly(2L, 3L);
    assertThatThrownBy(() -> new Processes(proc).requireJvm(5, () -> List.of("5")))
        .hasMessage("that process is not a JVM");
  }

  @Test
  void onOtherSystemsOnlyAListedJvmIsAttachedTo() throws IOException {
    Processes withoutProc = new Processes(proc);

    withoutProc.requireJvm(51, () -> List.of("51"));
    assertThatThrownBy(() -> withoutProc.requireJvm(5, () -> List.of("51")))
        .hasMessageContaining("not a JVM");
  }
}
