package sluice.testbed.host;

import java.io.File;
import java.util.ArrayList;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.broker.region.policy.PolicyMap;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTopic;
import org.apache.activemq.store.kahadb.KahaDBPersistenceAdapter;
import org.apache.activemq.store.kahadb.scheduler.JobSchedulerStoreImpl;

/** Sets Classic up for many short-lived families of destinations, each under one prefix. */
final class ClassicFamilies {
  private ClassicFamilies() {}

  /**
   * Destinations under {@code spilling} have memory for a few messages, and put the rest on disk.
   */
  static void configure(BrokerService broker) throws Exception {
    ((KahaDBPersistenceAdapter) broker.getPersistenceAdapter()).setJournalDiskSyncStrategy("never");
    ((KahaDBPersistenceAdapter) broker.getPersistenceAdapter()).setEnableIndexDiskSyncs(false);
    JobSchedulerStoreImpl jobs = new JobSchedulerStoreImpl();
    jobs.setDirectory(new File(broker.getDataDirectoryFile(), "jobs"));
    jobs.setEnableJournalDiskSyncs(false);
    jobs.setEnableIndexDiskSyncs(false);
    broker.setSchedulerSupport(true);
    broker.setJobSchedulerStore(jobs);
    broker.getSystemUsage().getJobSchedulerUsage().setLimit(1L << 30);

    PolicyEntry spilling = usual();
    spilling.setMemoryLimit(32 * 1024);
    spilling.setProducerFlowControl(false);
    PolicyMap policies = new PolicyMap();
    policies.setDefaultEntry(usual());
    policies.put(new ActiveMQQueue("spilling.>"), spilling);
    policies.put(new ActiveMQTopic("spilling.>"), spilling);
    PolicyEntry oftenChecked = usual();
    oftenChecked.setExpireMessagesPeriod(1);
    policies.put(new ActiveMQQueue("often-checked.>"), oftenChecked);
    broker.setDestinationPolicy(policies);
  }

  /** The messages that the family's queues and subscriptions hold, before any removal. */
  static long count(BrokerService broker, String prefix, boolean remove) throws Exception {
    long messages = 0;
    for (Destination member :
        new ArrayList<>(broker.getRegionBroker().getDestinationMap().values())) {
      ActiveMQDestination name = member.getActiveMQDestination();
      if (!name.getPhysicalName().startsWith(prefix)) {
        continue;
      }
      if (name.isQueue()) {
        messages += Math.abs(member.getDestinationStatistics().getMessages().getCount());
      } else {
        for (Subscription subscription : member.getConsumers()) {
          messages += Math.abs(subscription.getPendingQueueSize());
          messages += subscription.getDispatchedQueueSize();
        }
      }
      if (remove) {
        // With a timeout it tolerates a consumer whose removal is still on its way.
        broker.getBroker().removeDestination(broker.getAdminConnectionContext(), name, 1);
      }
    }
    return messages;
  }

  private static PolicyEntry usual() {
    PolicyEntry policy = new PolicyEntry();
    policy.setExpireMessagesPeriod(500);
    policy.getDeadLetterStrategy().setProcessExpired(false);
    return policy;
  }
}
