package sluice.enforcement.metrics;

/** The traffic of one destination, client, or class on a link. */
public final class TrafficVolume<K> {
  public final JvmRole side;
  public final K subject;
  public long sent;
  public long sentBytes;
  public long delivered;
  public long deliveredBytes;

  TrafficVolume(JvmRole side, K subject) {
    this.side = side;
    this.subject = subject;
  }

  void add(boolean outward, long messages, long bytes) {
    if (outward) {
      delivered += messages;
      deliveredBytes += bytes;
    } else {
      sent += messages;
      sentBytes += bytes;
    }
  }

  TrafficVolume<K> copy() {
    TrafficVolume<K> copy = new TrafficVolume<>(side, subject);
    copy.add(false, sent, sentBytes);
    copy.add(true, delivered, deliveredBytes);
    return copy;
  }
}
