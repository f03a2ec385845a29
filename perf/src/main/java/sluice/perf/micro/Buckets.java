package sluice.perf.micro;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.util.concurrent.RateLimiter;
import io.github.bucket4j.Bucket;
import java.time.Duration;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import sluice.enforcement.bucket.TokenBucket;
import sluice.policy.model.Rate;

/** Takes one token from a shared bucket that never runs out. Each reads its own usual clock. */
@State(Scope.Benchmark)
public class Buckets {
  private static final long PER_SECOND = 500_000_000;

  private final TokenBucket own =
      new TokenBucket(
          new Rate(Rate.Unit.MESSAGES, PER_SECOND, SECONDS.toNanos(1)), System.nanoTime());
  private final Bucket bucket4j =
      Bucket.builder()
          .addLimit(
              limit -> limit.capacity(PER_SECOND).refillGreedy(PER_SECOND, Duration.ofSeconds(1)))
          .build();
  private final RateLimiter guava = RateLimiter.create(PER_SECOND);

  @Benchmark
  public boolean sluice() {
    long now = System.nanoTime();
    boolean open = own.isOpen(now);
    if (open) {
      own.charge(1, now);
    }
    return open;
  }

  @Benchmark
  public boolean bucket4j() {
    return bucket4j.tryConsume(1);
  }

  @Benchmark
  public boolean guava() {
    return guava.tryAcquire();
  }
}
