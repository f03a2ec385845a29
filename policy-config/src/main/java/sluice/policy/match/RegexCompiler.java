package sluice.policy.match;

import com.google.re2j.Pattern;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;

/**
 * Compiles regular expressions whatever the stack of the calling thread. RE2/J nests two calls for
 * each optional copy in a counted repeat, so {@code a{0,1000}} alone can need over 512 KiB.
 */
final class RegexCompiler {
  private static final long STACK_BYTES = 16 << 20;

  private static final Executor WITH_LARGE_STACK =
      task -> {
        Thread thread = new Thread(null, task, "sluice-regex", STACK_BYTES);
        thread.setDaemon(true);
        thread.start();
      };

  private RegexCompiler() {}

  static Pattern compile(String source) {
    if (source.indexOf('{') < 0) {
      return Pattern.compile(source);
    }
    try {
      return CompletableFuture.supplyAsync(() -> Pattern.compile(source), WITH_LARGE_STACK).join();
    } catch (CompletionException failure) {
      throw failure.getCause() instanceof RuntimeException
          ? (RuntimeException) failure.getCause()
          : failure;
    }
  }
}
