package sluice.it.differential.setups;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.activemq.command.ActiveMQMessage;
import sluice.it.differential.Contents;
import sluice.it.differential.setups.Scenario.Target;

/** What the consumers of one target have got so far. */
final class Receipts {
  final Target target;
  private final boolean classic;
  private final Runnable onProgress;
  private final List<Receipt> all = new ArrayList<>();
  private final Set<Integer> missing;
  private boolean reached;

  Receipts(Target target, boolean classic, Runnable onProgress) {
    this.target = target;
    this.classic = classic;
    this.onProgress = onProgress;
    missing = new HashSet<>(target.due());
    reached = !target.probed();
  }

  synchronized void add(int consumer, Message message) throws JMSException {
    int number = Contents.numberOf(message);
    if (number < 0) {
      reached = true;
      return;
    }
    all.add(new Receipt(consumer, number, Contents.of(message) + foreignQueueOf(message)));
    if (missing.remove(number)) {
      onProgress.run();
    }
  }

  /** Whether a trial message has come, if one is needed. */
  synchronized boolean isReached() {
    return reached;
  }

  synchronized boolean isComplete() {
    return missing.isEmpty();
  }

  synchronized List<Receipt> all() {
    return List.copyOf(all);
  }

  /** Classic's copies for two queues differ only in the queue that OpenWire says they are from. */
  private String foreignQueueOf(Message message) {
    return classic
            && message instanceof ActiveMQMessage openWire
            && !openWire.getDestination().getQualifiedName().equals(target.destination())
        ? ", from " + openWire.getDestination()
        : "";
  }
}
