package sluice.agent.telemetry;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.File;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import sluice.agent.telemetry.diagnosis.Diagnosis;
import sluice.agent.telemetry.diagnosis.DiagnosisSession;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.telemetry.sample.SampleWriter;
import sluice.agent.telemetry.sample.Sampler;
import sluice.enforcement.thread.DaemonThreads;

/**
 * Answers the status queries that the command line sends to this JVM; {@link StatusQuery} describes
 * the protocol.
 */
final class StatusQueryResponder {
  private static final long KEPT_NANOS = SECONDS.toNanos(5);

  private final File folder = StatusQuery.folder(System.getProperty("java.io.tmpdir", ""));
  private final Sampler sampler;
  private final DiagnosisSession diagnosis;
  private final Consumer<Throwable> onFault;

  /** The properties that hold an answer, and since when. */
  private final Map<String, Long> answers = new ConcurrentHashMap<>();

  private final Set<StatusQuery> underWay = ConcurrentHashMap.newKeySet();
  private String token = "";
  private boolean stopped;

  StatusQueryResponder(Sampler sampler, DiagnosisSession diagnosis, Consumer<Throwable> onFault) {
    this.diagnosis = diagnosis;
    this.sampler = sampler;
    this.onFault = onFault;
  }

  synchronized void start() {
    showNewToken();
  }

  /**
   * Checks for queries, and withdraws old answers. Each answer has its own thread, since a sample
   * can wait for a lock of the provider's.
   */
  synchronized void look() {
    for (Map.Entry<String, Long> answer : answers.entrySet()) {
      if (System.nanoTime() - answer.getValue() > KEPT_NANOS) {
        withdraw(answer.getKey());
      }
    }
    diagnosis.stopIfAbandoned();
    String asked = token;
    for (StatusQuery query : StatusQuery.values()) {
      if (!stopped && !underWay.contains(query) && query.file(folder, asked).exists()) {
        DaemonThreads.create("answer", () -> answer(query, asked)).start();
        underWay.add(query);
      }
    }
  }

  synchronized void stop() {
    stopped = true;
    answers.keySet().forEach(this::withdraw);
    diagnosis.stop();
    DiscoveryProperty.remove();
  }

  private void answer(StatusQuery query, String asked) {
    try {
      publish(query.answerProperty(asked), SampleWriter.of(sampleFor(query)));
    } catch (IOException | RuntimeException | Error fault) {
      onFault.accept(fault);
      synchronized (this) {
        if (!stopped) {
          showNewToken(); // Or a file that was left behind would ask again without end.
        }
      }
    } finally {
      synchronized (this) {
        underWay.remove(query);
        if (stopped) {
          diagnosis.stop(); // This query may have started it again.
        }
      }
    }
  }

  private Sample sampleFor(StatusQuery query) throws IOException {
    switch (query) {
      case STATUS:
        return sampler.statusWithTimes();
      case INSPECTION:
        diagnosis.inspect();
        return sampler.empty();
      case DIAGNOSIS:
        Diagnosis result = diagnosis.finish();
        Sample sample = sampler.counted();
        result.addTo(sample);
        return sample;
      default:
        return sampler.everything();
    }
  }

  private synchronized void publish(String property, String text) {
    if (!stopped) {
      System.setProperty(property, text);
      answers.put(property, System.nanoTime());
      showNewToken();
    }
  }

  private void withdraw(String property) {
    System.clearProperty(property);
    answers.remove(property);
  }

  /**
   * Publishes a new token. It is no secret, so it need not start the security providers, which a
   * host may configure.
   */
  private void showNewToken() {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    token = new UUID(random.nextLong(), random.nextLong()).toString();
    DiscoveryProperty.show(token);
  }
}
