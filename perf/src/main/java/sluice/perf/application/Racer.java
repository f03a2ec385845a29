package sluice.perf.application;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import sluice.perf.support.ApplicationJvm;
import sluice.perf.support.FlatOut;
import sluice.testbed.Clients;

/**
 * An application that sends flat out to its own listener. Its arguments are the broker's URL and
 * the destination. For each line of input it runs a round, and answers with the seconds.
 */
public final class Racer {
  private Racer() {}

  public static void main(String[] arguments) throws Exception {
    FlatOut load = new FlatOut(new Clients(), arguments[0], arguments[1], 1);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    while (input.readLine() != null) {
      System.out.println(ApplicationJvm.ANSWER + load.round());
    }
    System.exit(0);
  }
}
