package sluice.policy.match;

import com.google.re2j.Pattern;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/**
 * Compiles regular expressions whatever the stack of the calling thread. RE2/J nests two calls for
 * each optional copy in a counted repeat, so {@code a{0,1000}} alone can need over 512 KiB.
 */
final class RegexCompiler {
  private static final long STACK_BYTES = 16 << 20;

  private RegexCompiler() {}

  static Pattern compile(String source) {
    if (source.indexOf('{') < 0) {
      return Pattern.compile(source);
    }
    FutureTask<Pattern> task = new FutureTask<>(() -> Pattern.compile(source));
    Thread thread = new Thread(null, task, "sluice-regex", STACK_BYTES);
    thread.setDaemon(true);
    thread.start();
    try {
      return task.get();
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      return Pattern.compile(source);
    } catch (ExecutionException failure) {
      throw failure.getCause() instanceof RuntimeException
          ? (RuntimeException) failure.getCause()
          : new IllegalStateException(failure);
    }
  }
}
