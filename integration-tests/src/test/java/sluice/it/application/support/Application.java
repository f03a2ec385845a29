package sluice.it.application.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import sluice.testbed.Threads;

/**
 * The main class of the application's JVM: runs each test that its input names, and says how it
 * went.
 */
public final class Application {
  static final String VERDICT = "application: ";

  private static final int PATIENCE_SECONDS = 50;
  private static final List<String> SLUICE_LINES = new CopyOnWriteArrayList<>();

  private Application() {}

  public static void main(String[] arguments) throws Exception {
    overhear();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ", -1);
      FutureTask<Void> test = new FutureTask<>(() -> run(words));
      Threads.start("test", test::run);
      try {
        test.get(PATIENCE_SECONDS, SECONDS);
        System.out.println(VERDICT + "passed");
      } catch (ExecutionException failure) {
        failure.printStackTrace(System.out);
        System.out.println(VERDICT + "failed");
      } catch (TimeoutException stuck) {
        Thread.getAllStackTraces().forEach(Application::printStack);
        System.out.println(VERDICT + "stuck");
        break;
      }
    }
    System.exit(0);
  }

  private static void printStack(Thread thread, StackTraceElement[] frames) {
    System.out.println(thread.getName());
    Stream.of(frames).forEach(frame -> System.out.println("    " + frame));
  }

  /** What the agent in this JVM has said. */
  public static List<String> sluiceLines() {
    return List.copyOf(SLUICE_LINES);
  }

  /** Takes the class, the method, and the name of each argument, which are enum constants. */
  private static Void run(String[] words) throws ReflectiveOperationException {
    Constructor<?> constructor = Class.forName(words[0]).getDeclaredConstructor();
    constructor.setAccessible(true);
    ApplicationTest test = (ApplicationTest) constructor.newInstance();
    Method method =
        Stream.of(test.getClass().getDeclaredMethods())
            .filter(each -> each.getName().equals(words[1]))
            .findFirst()
            .orElseThrow();
    Object[] arguments = new Object[method.getParameterCount()];
    Arrays.setAll(
        arguments,
        i ->
            Stream.of(method.getParameterTypes()[i].getEnumConstants())
                .filter(constant -> constant.toString().equals(words[i + 2]))
                .findFirst()
                .orElseThrow());
    method.setAccessible(true);
    try {
      method.invoke(test, arguments);
      return null;
    } finally {
      test.closeAll();
    }
  }

  private static void overhear() {
    PrintStream real = System.err;
    System.setErr(
        new PrintStream(real, true) {
          @Override
          public void println(String line) {
            super.println(line);
            if (line.startsWith("[sluice]")) {
              SLUICE_LINES.add(line);
            }
          }
        });
  }
}
