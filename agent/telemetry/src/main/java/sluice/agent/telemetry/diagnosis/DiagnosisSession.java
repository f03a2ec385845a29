package sluice.agent.telemetry.diagnosis;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.diagnosis.recording.Recording;
import sluice.agent.telemetry.diagnosis.recording.SendQueues;
import sluice.agent.telemetry.diagnosis.trouble.Troubles;
import sluice.enforcement.TrafficWatch;

/**
 * Runs a diagnosis for a command in another JVM. The command asks for one inspection after another,
 * and then for the result. If it stops asking, the recording ends by itself.
 */
public final class DiagnosisSession {
  private static final long ABANDONED_NANOS = SECONDS.toNanos(10);

  private final TrafficWatch watch;
  private final LongSupplier clock;

  /** Held during an inspection, which can wait for the broker. */
  private final Lock inspecting = new ReentrantLock();

  private @Nullable Recording recording;
  private long askedNanos;

  public DiagnosisSession(TrafficWatch watch, LongSupplier clock) {
    this.watch = watch;
    this.clock = clock;
  }

  /** Looks at the brokers' queues once more, and starts recording if that has not begun. */
  public void inspect() throws IOException {
    inspecting.lock();
    try {
      renew().inspect(watch.inspectors(), SendQueues.ofThisMachine());
    } finally {
      inspecting.unlock();
    }
  }

  /** Ends the recording, and analyses it. */
  public Diagnosis finish() throws IOException {
    inspecting.lock();
    try {
      Recording whole = renew();
      whole.inspect(watch.inspectors(), SendQueues.ofThisMachine());
      whole.end();
      return new Diagnosis(
          whole.seconds(),
          whole.messages(),
          !watch.inspectors().isEmpty(),
          whole.isIncomplete(),
          Troubles.in(whole));
    } finally {
      stop();
      inspecting.unlock();
    }
  }

  /** Call it now and then. It waits for nothing. */
  public synchronized void stopIfAbandoned() {
    if (recording != null && clock.getAsLong() - askedNanos > ABANDONED_NANOS) {
      stop();
    }
  }

  public synchronized void stop() {
    watch.listen(null);
    if (recording != null) {
      recording.discard();
      recording = null;
    }
  }

  private synchronized Recording renew() {
    askedNanos = clock.getAsLong();
    if (recording == null) {
      recording = new Recording(clock);
      watch.listen(recording);
    }
    return recording;
  }
}
