package sluice.agent.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LogTest {
  /** In a loader of its own, since the log remembers for as long as its class lives. */
  @Test
  void remarksOnManyPoliciesDoNotSilenceAFault() throws Exception {
    List<URL> classPath = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      classPath.add(Path.of(entry).toUri().toURL());
    }
    ByteArrayOutputStream said = new ByteArrayOutputStream();
    PrintStream usual = System.err;
    System.setErr(new PrintStream(said, true, UTF_8));
    try (URLClassLoader loader =
        new URLClassLoader(classPath.toArray(new URL[0]), ClassLoader.getPlatformClassLoader())) {
      Class<?> log = loader.loadClass(Log.class.getName());
      for (int policy = 0; policy < 1000; policy++) {
        log.getMethod("once", String.class, String.class)
            .invoke(null, "policy " + policy, "a drop");
      }
      for (int time = 0; time < 2; time++) {
        log.getMethod("fault", String.class, Throwable.class)
            .invoke(null, "a gate", new IllegalStateException());
      }
    } finally {
      System.setErr(usual);
    }

    assertThat(said.toString(UTF_8).lines())
        .hasSize(201)
        .last()
        .asString()
        .contains("fault in a gate");
  }
}
