package sluice.perf.micro;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import sluice.enforcement.Enforcer;
import sluice.enforcement.PolicyQueueSorter;
import sluice.enforcement.SerialDispatchTrigger;
import sluice.enforcement.workqueue.ScheduledMessage;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.SortKey;

/** A scheduler with all its messages in memory, whose tenants have weighted shares. */
@State(Scope.Thread)
@Fork(jvmArgsAppend = "-Xmx512m")
@SuppressWarnings("NullAway.Init") // JMH sets the parameter and calls the setup.
public class SubQueues {
  private static final String POLICY = "policies: [{fair: {by: key, weights: {'0': 2}}}]";

  @Param({"10", "100000"})
  public int keys;

  @Param("1000000")
  public int messages;

  private QueueScheduler<SortKey> scheduler;
  private QueueScheduler.Selection<SortKey> selection;

  @Setup
  public void fill() {
    Enforcer enforcer = new Gates.Broker().enforcer;
    enforcer.apply(
        PolicyReader.read(Path.of("qos.yaml"), path -> FileContent.of(POLICY.getBytes(UTF_8))));
    PolicyQueueSorter sorter = new PolicyQueueSorter(enforcer, Probe.ADDRESS, false);
    scheduler = sorter.newScheduler(new SerialDispatchTrigger(enforcer, () -> false));
    selection = scheduler.newSelection();
    SortKey[] sortKeys = new SortKey[keys];
    Probe message = new Probe();
    for (int key = 0; key < keys; key++) {
      message.properties.put("key", key);
      sortKeys[key] = sorter.sortKeyOf(Probe.ADDRESS, message, null);
    }
    for (int number = 0; number < messages; number++) {
      scheduler.add(sortKeys[number % keys], sortKeys[number % keys], 0);
    }
  }

  /** Chooses a message, charges its tenant and removes it. Another of that tenant then arrives. */
  @Benchmark
  public Object choose() {
    QueueScheduler.Entry<SortKey> best = requireNonNull(selection.next());
    SortKey key = requireNonNull(best.message());
    ((ScheduledMessage) (Object) best).dispatched(300);
    scheduler.remove(best);
    return scheduler.add(key, key, 0);
  }
}
