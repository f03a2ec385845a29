package sluice.agent.telemetry.diagnosis.trouble;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import sluice.agent.telemetry.diagnosis.recording.DeliveryRecord;
import sluice.agent.telemetry.diagnosis.recording.QueueHistory;
import sluice.agent.telemetry.diagnosis.recording.Recording;

/** Runs every check on a recording. Each backlog is put down to its most particular cause. */
public final class Troubles {
  /** This many other producers show what is usual, so that a flood is named before a tenant. */
  private static final int CROWD = 3;

  private Troubles() {}

  /** The findings: first those with a cure, and among them the one with the longest wait. */
  public static List<Finding> in(Recording recording) {
    List<List<Finding>> byCause = new ArrayList<>();
    Set<QueueHistory> explained = new HashSet<>();
    for (FullLink link : FullLink.in(recording)) {
      Finding finding = link.describe();
      byCause.add(Collections.singletonList(finding));
      if (finding.hasCure()) {
        explained.addAll(link.queues());
      }
    }
    Map<String, QueueHistory> byName = new HashMap<>();
    recording.queues().forEach(queue -> byName.put(queue.name(), queue));
    for (DeliveryRecord deliveries : recording.deliveriesByQueue()) {
      QueueHistory queue = byName.get(Recording.queueNameOf(deliveries.address));
      Finding loop = RedeliveryLoop.in(deliveries, queue, recording.seconds());
      if (loop != null) {
        byCause.add(Collections.singletonList(loop));
        explained.add(queue);
      }
    }
    for (QueueHistory queue : recording.queues()) {
      if (!explained.contains(queue) && !queue.address.isTemporary()) {
        byCause.add(of(queue, recording));
      }
    }
    return byCause.stream()
        .filter(findings -> !findings.isEmpty())
        .sorted(
            Comparator.comparing((List<Finding> findings) -> !findings.get(0).hasCure())
                .thenComparing(findings -> -findings.get(0).beforeSeconds()))
        .flatMap(List::stream)
        .collect(Collectors.toList());
  }

  private static List<Finding> of(QueueHistory queue, Recording recording) {
    Finding ofConsumers = FrozenSubscriber.in(queue);
    ofConsumers = ofConsumers != null ? ofConsumers : BlockedGroup.in(queue, recording);
    ofConsumers = ofConsumers != null ? ofConsumers : HoardedPrefetch.in(queue, recording);
    if (ofConsumers != null) {
      return new ArrayList<>(Collections.singletonList(ofConsumers));
    }
    Finding rare = RareBehindBacklog.in(queue, recording);
    Finding flood = FloodingProducer.in(queue, recording, rare == null ? 1 : CROWD);
    Finding plain = rare == null && flood == null ? PlainBacklog.in(queue) : null;
    List<Finding> findings = new ArrayList<>();
    for (Finding each : new Finding[] {flood, rare, plain}) {
      if (each != null) {
        findings.add(each);
      }
    }
    return findings;
  }
}
