package sluice.agent.artemis.adapter.order;

import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.utils.SizeAwareMetric;
import sluice.agent.instrument.ForReleases;

/** The {@link DepageHooks} of the releases that count a queue's memory in bytes and in messages. */
@ForReleases(since = "2.24")
public final class DepageMetricHooks {
  private DepageMetricHooks() {}

  public static long bytesInMemory(SizeAwareMetric memory, QueueImpl queue) {
    return DepageHooks.withoutOvertakers(memory.getSize(), queue, true);
  }

  public static long messagesInMemory(SizeAwareMetric memory, QueueImpl queue) {
    return DepageHooks.withoutOvertakers(memory.getElements(), queue, false);
  }
}
