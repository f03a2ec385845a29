package sluice.agent.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.nio.file.Paths;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import sluice.enforcement.WarmUp;
import sluice.enforcement.thread.DaemonThreads;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;

/**
 * Loads the policy reader and runs the {@link WarmUp} once, on another core, while a starting
 * broker's classes are checked.
 */
public final class BackgroundWarmUp {
  private static final long LONGEST_WAIT_MILLIS = 2000;

  private final AgentLog log;
  private final AtomicBoolean decided = new AtomicBoolean();
  private final CountDownLatch ended = new CountDownLatch(1);

  public BackgroundWarmUp(AgentLog log) {
    this.log = log;
  }

  /** Does nothing after an earlier call of this or of {@link #await}. */
  public void start() {
    if (decided.compareAndSet(false, true)) {
      DaemonThreads.create("warm-up", this::run).start();
    }
  }

  /**
   * Waits for its end, if it has started. Call this before using the core: two threads that
   * initialize the same classes in different orders can deadlock.
   */
  public void await() {
    if (decided.compareAndSet(false, true)) {
      ended.countDown();
    }
    try {
      ended.await(LONGEST_WAIT_MILLIS, MILLISECONDS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    try {
      FileContent text = FileContent.of(WarmUp.POLICY.getBytes(UTF_8));
      WarmUp.run(PolicyReader.read(Paths.get("warm-up"), path -> text), log);
    } catch (RuntimeException | Error fault) {
      log.once("warm-up", "could not warm up, so the first messages may be slower: " + fault);
    } finally {
      ended.countDown();
    }
  }
}
