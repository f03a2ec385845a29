package sluice.policy.watch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.PolicyException;

class PolicyWatcherTest implements PolicyWatcher.Listener {
  @TempDir Path folder;
  private final List<String> heard = new ArrayList<>();
  private Path file;
  private PolicyWatcher watcher;
  private long nowNanos;

  @Override
  public void loaded(PolicySnapshot snapshot) {
    heard.add(snapshot.summary());
  }

  @Override
  public void rejected(PolicyException problem) {
    heard.add(problem.reason);
  }

  @BeforeEach
  void start() throws IOException {
    file = Files.writeString(folder.resolve("qos.yaml"), "policies: []");
    watcher = new PolicyWatcher(file, this);
    watcher.load();
    assertThat(heard).containsExactly("0 policies");
    heard.clear();
  }

  private void passMillis(long millis) {
    for (long end = nowNanos + MILLISECONDS.toNanos(millis); nowNanos < end; ) {
      nowNanos += watcher.step(nowNanos);
    }
  }

  @Test
  void anEditAppliesOnceItHasBeenStillEvenIfSizeAndTimestampAreTheSame() throws IOException {
    var stamp = Files.getLastModifiedTime(file);
    Files.setLastModifiedTime(Files.writeString(file, "mode: off   "), stamp);
    passMillis(250);
    assertThat(heard).isEmpty();
    passMillis(100);
    assertThat(heard).containsExactly("0 policies, mode off");
    passMillis(5000);
    assertThat(heard).hasSize(1);
  }

  @Test
  void aFileThatIsStillBeingWrittenIsNotRead() throws IOException {
    var text = new StringBuilder("policies:\n");
    for (int i = 0; i < 10; i++) {
      Files.writeString(file, text.append("- importance: 1\n"));
      passMillis(200);
    }
    passMillis(1000);

    assertThat(heard).containsExactly("10 policies");
  }

  @Test
  void eachProblemIsSaidOnceAndMendingItLoads() throws IOException {
    Files.writeString(file, "");
    passMillis(2000);
    Files.delete(file);
    passMillis(2000);
    Files.writeString(file, "policies: []");
    passMillis(2000);

    assertThat(heard).hasSize(3).contains("no such file").endsWith("0 policies");
  }

  @Test
  void anIncludedFileIsWatchedEvenBeforeItExists() throws IOException {
    Files.writeString(file, "include: team.yaml");
    passMillis(1000);
    Files.writeString(folder.resolve("team.yaml"), "policies: [{importance: 1}]");
    passMillis(1000);
    Files.writeString(folder.resolve("team.yaml"), "policies: [{importance: 1}, {importance: 2}]");
    passMillis(1000);

    assertThat(heard).hasSize(3).endsWith("1 policy", "2 policies");
  }
}
