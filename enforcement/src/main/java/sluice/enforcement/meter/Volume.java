package sluice.enforcement.meter;

/** The traffic of one destination, client, or class on a link. */
public final class Volume<K> {
  public final Side side;
  public final K subject;
  public long sent;
  public long sentBytes;
  public long delivered;
  public long deliveredBytes;

  Volume(Side side, K subject) {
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

  Volume<K> copy() {
    Volume<K> copy = new Volume<>(side, subject);
    copy.add(false, sent, sentBytes);
    copy.add(true, delivered, deliveredBytes);
    return copy;
  }
}
