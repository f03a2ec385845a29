package sluice.testbed.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import sluice.testbed.Threads;

/** What every host does: it answers each line of input with a number, and ends with the input. */
final class Host {
  private Host() {}

  /** Reads {@code key=value} arguments. */
  static Map<String, String> settings(String[] arguments) {
    return pairs(Arrays.asList(arguments), '=');
  }

  /** Reads the setting {@code roles}: {@code user:role} pairs, separated by spaces. */
  static Map<String, String> roles(String setting) {
    return pairs(Arrays.asList(setting.split(" ", -1)), ':');
  }

  /** Reads the setting {@code passwords}, which is spelled like {@code roles}. */
  static Map<String, String> passwords(Map<String, String> settings) {
    return roles(settings.getOrDefault("passwords", ":"));
  }

  /** A user without a password needs none. */
  static boolean admits(
      Map<String, String> passwords, @Nullable String user, @Nullable String given) {
    return user == null || !passwords.containsKey(user) || passwords.get(user).equals(given);
  }

  /** Reads the setting {@code peers}: {@code name=URL} pairs, separated by spaces. */
  static Map<String, String> peers(Map<String, String> settings) {
    return settings.containsKey("peers")
        ? settings(settings.get("peers").split(" ", -1))
        : Collections.emptyMap();
  }

  /** Counts a queue's messages, after purging it if asked to. */
  interface Queues {
    long count(String name, boolean purge) throws Exception;
  }

  /** Where a broker keeps what does not fit into memory. */
  interface Store {
    long bytes() throws Exception;

    boolean isFull() throws Exception;
  }

  /** The commands of an {@link Extension}. */
  interface Commands {
    long run(String[] words) throws Exception;
  }

  static void serve(
      LongSupplier memoryInUse, Store store, Queues queues, Commands commands, Threads.Work stop)
      throws Exception {
    System.out.println("host: ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      String[] question = line.split(" ", 2);
      long answer =
          question[0].equals("command")
              ? commands.run(question[1].split(" ", -1))
              : answer(question, memoryInUse, store, queues);
      System.out.println("host: answer " + answer);
    }
    stop.run();
    System.exit(0);
  }

  private static long answer(
      String[] question, LongSupplier memoryInUse, Store store, Queues queues) throws Exception {
    switch (question[0]) {
      case "memory":
        return memoryInUse.getAsLong();
      case "full":
        return store.isFull() ? 1 : 0;
      case "stored":
        return store.bytes();
      case "heap":
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
      case "clock":
        return System.currentTimeMillis();
      case "set":
        pairs(Collections.singletonList(question[1]), ' ').forEach(System::setProperty);
        return 0;
      case "dial":
        return Dial.turn(Long.parseLong(question[1]));
      default:
        return queues.count(question[1], question[0].equals("purge"));
    }
  }

  private static Map<String, String> pairs(List<String> texts, char separator) {
    Map<String, String> pairs = new HashMap<>();
    texts.forEach(
        text ->
            pairs.put(
                text.substring(0, text.indexOf(separator)),
                text.substring(text.indexOf(separator) + 1)));
    return pairs;
  }
}
