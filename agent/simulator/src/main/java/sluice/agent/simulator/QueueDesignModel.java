package sluice.agent.simulator;

import java.util.SplittableRandom;
import sluice.agent.simulator.result.PredictedMetric;
import sluice.agent.simulator.result.PredictedOutcome;

/**
 * A queueing model of producers and a consumer that share one message queue, guarded either by a
 * lock or by Active Objects. All times are exponential, so it is simulated as a Markov chain.
 *
 * <p>The lock goes to one of those who want it, each with the same chance. A message counts as
 * being where it is until its step ends. The delay follows from the mean number of messages, by
 * Little's law.
 */
public final class QueueDesignModel {
  /** With this many, the means are good to about 1% while the queues are short. */
  private static final int STEPS = 6_000_000;

  private static final int NOBODY = -1;

  private final int producers;
  private final double remotePerSecond;
  private final double internalPerSecond;
  private final int bufferSize;
  private final int queueSize;
  private final int listSize;

  /**
   * Creates a model from the rates of a step over the network and of one in memory, and from sizes
   * in messages.
   */
  public QueueDesignModel(
      int producers,
      double remotePerSecond,
      double internalPerSecond,
      int bufferSize,
      int queueSize,
      int listSize) {
    this.producers = producers;
    this.remotePerSecond = remotePerSecond;
    this.internalPerSecond = internalPerSecond;
    this.bufferSize = bufferSize;
    this.queueSize = queueSize;
    this.listSize = listSize;
  }

  /**
   * Predicts the design in which producers and the consumer hold the lock all through their steps
   * over the network.
   */
  public PredictedOutcome lockBased(double perProducer, long seed) {
    return new Chain(false, perProducer, seed).run("lock-based");
  }

  /**
   * Predicts the design in which steps over the network end in activation lists, and only steps in
   * memory hold the lock.
   */
  public PredictedOutcome activeObject(double perProducer, long seed) {
    return new Chain(true, perProducer, seed).run("Active Object");
  }

  private final class Chain {
    private final boolean active;
    private final double perProducer;
    private final SplittableRandom random;
    private final int[] buffers = new int[producers];
    private final int[] lists = new int[producers];

    /** The consumer's index among those who want the lock. */
    private final int consumer = producers;

    private int queued;

    /** The messages in the consumer's activation list, including the one that is being sent. */
    private int outgoing;

    private int holder = NOBODY;

    Chain(boolean active, double perProducer, long seed) {
      this.active = active;
      this.perProducer = perProducer;
      this.random = new SplittableRandom(seed);
    }

    PredictedOutcome run(String name) {
      double seconds = 0;
      double buffered = 0;
      double inQueue = 0;
      double elsewhere = 0;
      double full = 0;
      for (int step = 0; step < STEPS; step++) {
        double rate = totalRate();
        // The mean time in a state replaces a random one, which lowers the variance.
        double stay = 1 / rate;
        seconds += stay;
        inQueue += stay * queued;
        elsewhere += stay * outgoing;
        for (int i = 0; i < producers; i++) {
          buffered += stay * buffers[i];
          elsewhere += stay * lists[i];
          full += buffers[i] == bufferSize ? stay : 0;
        }
        move(random.nextDouble() * rate);
        if (holder == NOBODY) {
          handOutLock();
        }
      }
      double loss = full / seconds / producers;
      double throughput = producers * perProducer * (1 - loss);
      return new PredictedOutcome(perProducer, name)
          .put(PredictedMetric.OFFERED, producers * perProducer)
          .put(PredictedMetric.THROUGHPUT, throughput)
          .put(
              PredictedMetric.MEAN_DELAY,
              1000 * (buffered + inQueue + elsewhere) / seconds / throughput)
          .put(PredictedMetric.PRODUCER_QUEUE, buffered / seconds / producers)
          .put(PredictedMetric.QUEUE, inQueue / seconds)
          .put(PredictedMetric.LOSS, loss);
    }

    private double totalRate() {
      double rate = lockRate() + sendRate();
      for (int i = 0; i < producers; i++) {
        rate += arrivalRate(i) + invokeRate(i);
      }
      return rate;
    }

    /**
     * Makes one transition. {@code point} lies within the total rate, and picks the step that ends
     * next.
     */
    private void move(double point) {
      double left = point;
      for (int i = 0; i < producers; i++) {
        left -= arrivalRate(i);
        if (left < 0) {
          buffers[i]++;
          return;
        }
        left -= invokeRate(i);
        if (left < 0) {
          buffers[i]--;
          lists[i]++;
          return;
        }
      }
      if (left < sendRate()) {
        outgoing--;
      } else if (holder != NOBODY) {
        releaseLock();
      }
    }

    private double arrivalRate(int producer) {
      return buffers[producer] < bufferSize ? perProducer : 0;
    }

    private double invokeRate(int producer) {
      return active && buffers[producer] > 0 && lists[producer] < listSize ? remotePerSecond : 0;
    }

    private double sendRate() {
      return outgoing > 0 ? remotePerSecond : 0;
    }

    private double lockRate() {
      return holder == NOBODY ? 0 : active ? internalPerSecond : remotePerSecond;
    }

    private void releaseLock() {
      if (holder == consumer) {
        queued--;
        outgoing += active ? 1 : 0;
      } else {
        sources()[holder]--;
        queued++;
      }
      holder = NOBODY;
    }

    private void handOutLock() {
      int wanting = 0;
      for (int contender = 0; contender <= consumer; contender++) {
        boolean wants =
            contender == consumer
                ? queued > 0 && outgoing <= listSize
                : sources()[contender] > 0 && queued < queueSize;
        if (wants && random.nextInt(++wanting) == 0) {
          holder = contender;
        }
      }
    }

    private int[] sources() {
      return active ? lists : buffers;
    }
  }
}
