package sluice.it.differential;

import java.util.List;

/**
 * What happened when a program ran on one broker.
 *
 * @param lines each line's deliveries, in the order that its readers got them
 * @param mishaps stalls, exceptions, and messages left in the broker
 */
record History(List<List<Delivery>> lines, List<List<Delivery>> browses, List<String> mishaps) {
  long deliveries() {
    return lines.stream().mapToLong(List::size).sum();
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < lines.size(); i++) {
      text.append("  line ").append(i).append(": ").append(lines.get(i)).append('\n');
    }
    browses.forEach(browse -> text.append("  browse: ").append(browse).append('\n'));
    return text.toString();
  }
}
