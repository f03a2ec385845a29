package sluice.agent.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import sluice.agent.simulator.QueueDesignModel;
import sluice.agent.simulator.result.Prediction;
import sluice.policy.parser.UnitParser;

/**
 * The {@code plan designs} command: compares a lock-based message queue with an Active Object one
 * in a queueing model.
 */
@Command(
    name = "designs",
    sortOptions = false,
    description =
        "Compare a message queue behind a lock with one behind Active Objects, in a queueing model.")
final class CompareQueueDesignsCommand extends PredictingCommand {
  private static final int MOST_PRODUCERS = 32;
  private static final int MOST_MESSAGES = 10_000;

  @Option(
      names = "--rates",
      split = ",",
      paramLabel = "RATE",
      description = "Messages a second from each producer. The default is 10,15,20,25,30.")
  List<String> rates = Arrays.asList("10", "15", "20", "25", "30");

  @Option(names = "--producers", paramLabel = "N", description = "The default is 2.")
  int producers = 2;

  @Option(
      names = "--remote",
      paramLabel = "RATE",
      description = "Steps a second over the network. The default is 120.")
  String remote = "120";

  @Option(
      names = "--internal",
      paramLabel = "RATE",
      description = "Steps a second in memory. The default is 1000.")
  String internal = "1000";

  @Option(
      names = "--buffer",
      paramLabel = "N",
      description = "Messages that a producer can keep. The default is 10.")
  int buffer = 10;

  @Option(
      names = "--queue",
      paramLabel = "N",
      description = "Messages that the queue holds. The default is 100.")
  int queue = 100;

  @Option(
      names = "--list",
      paramLabel = "N",
      description = "Messages that an activation list holds. The default is 1.")
  int list = 1;

  @Override
  boolean run(PrintWriter out) throws IOException {
    if (!console().getParent().getParseResult().matchedArgs().isEmpty()) {
      throw wrongUsage("'designs' takes no policy file, and its options come after it");
    }
    checkPageName();
    QueueDesignModel designs =
        new QueueDesignModel(
            within("--producers", producers, MOST_PRODUCERS),
            parsed("--remote", remote, CompareQueueDesignsCommand::rate),
            parsed("--internal", internal, CompareQueueDesignsCommand::rate),
            within("--buffer", buffer, MOST_MESSAGES),
            within("--queue", queue, MOST_MESSAGES),
            within("--list", list, MOST_MESSAGES));
    Prediction prediction = new Prediction("design", "/s");
    for (double rate : loads("--rates", rates, CompareQueueDesignsCommand::rate)) {
      prediction.outcomes.add(designs.lockBased(rate, seed));
      prediction.outcomes.add(designs.activeObject(rate, seed));
    }
    prediction.notes.add(
        "The load is each producer's. What finds its producer's buffer full is lost.");
    return show(prediction, out);
  }

  private int within(String option, int value, int most) {
    if (value < 1 || value > most) {
      throw wrongUsage(option + " takes a number from 1 to " + most);
    }
    return value;
  }

  private static double rate(String text) {
    return UnitParser.messagesPerSecond(text.matches("[\\d.]+") ? text + "/s" : text);
  }
}
