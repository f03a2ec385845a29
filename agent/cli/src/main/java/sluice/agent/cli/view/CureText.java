package sluice.agent.cli.view;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.agent.telemetry.diagnosis.trouble.Finding;
import sluice.agent.text.PolicyText;
import sluice.spi.host.Printable;

/** Writes the cures of some findings as the lines of a policy file. The text is ASCII. */
public final class CureText {
  private static final int WIDTH = 96;

  private final List<Finding> findings;

  public CureText(List<Finding> findings) {
    this.findings = findings;
  }

  /** A whole policy file that enforces the cures, with the reasons in its comments. */
  public String file() {
    List<String> lines = new ArrayList<>();
    lines.add(
        findings.isEmpty()
            ? "# 'doctor' found nothing to cure, so this file only measures."
            : "# Written by 'doctor'. To try it without effect first, write 'mode: observe'.");
    lines.add("version: 1");
    lines.add("mode: " + (findings.isEmpty() ? "observe" : "enforce"));
    lines.addAll(sections(true));
    return lines.stream().map(line -> PolicyText.ascii(line) + "\n").collect(Collectors.joining());
  }

  /** The lines under {@code fields}, {@code links} and {@code policies}, with those keys. */
  List<String> sections(boolean withComments) {
    List<String> lines = new ArrayList<>(section("fields", Finding.Part.FIELD));
    lines.addAll(section("links", Finding.Part.LINK));
    List<String> policies = policies(withComments, new HashSet<>());
    if (findings.stream().anyMatch(finding -> !finding.all(Finding.Part.POLICY).isEmpty())) {
      lines.add("policies:");
      lines.addAll(policies);
    } else if (withComments && !policies.isEmpty()) {
      lines.add("# policies:"); // The key may not be empty.
      lines.addAll(policies);
    }
    return lines;
  }

  /** One key of the file with its entries; nothing if there are none. */
  List<String> section(String key, Finding.Part part) {
    List<String> lines =
        findings.stream()
            .flatMap(finding -> finding.all(part).stream())
            .distinct()
            .map(entry -> "  " + entry)
            .collect(Collectors.toList());
    if (!lines.isEmpty()) {
      lines.add(0, key + ":");
    }
    return lines;
  }

  /**
   * The entries of {@code policies}.
   *
   * @param names those that are taken; the new ones are added
   */
  List<String> policies(boolean withComments, Set<String> names) {
    List<String> lines = new ArrayList<>();
    Set<String> written = new HashSet<>();
    for (Finding finding : findings) {
      if (withComments) {
        lines.addAll(wrapped("  # ", finding.title() + "."));
        finding.all(Finding.Part.CAUTION).forEach(text -> lines.addAll(wrapped("  # ", text)));
      }
      for (String policy : finding.all(Finding.Part.POLICY)) {
        if (written.add(policy)) {
          lines.addAll(entry("  ", policy, names));
        }
      }
      if (withComments && !finding.all(Finding.Part.CHOICE).isEmpty()) {
        lines.add("  # Importance is yours to decide. The candidates:");
        finding
            .all(Finding.Part.CHOICE)
            .forEach(choice -> lines.addAll(entry("  # ", choice, names)));
      }
    }
    return lines;
  }

  /** One entry of {@code policies}, under a name that is not taken. */
  static List<String> entry(String indent, String policy, Set<String> names) {
    String[] parts = policy.split("\n", -1);
    String name = parts[0].trim();
    for (int number = 2; !names.add(name); number++) {
      name = parts[0].trim() + " " + number;
    }
    List<String> lines = new ArrayList<>();
    lines.add(indent + "- name: " + PolicyText.quoted(name));
    Stream.of(parts).skip(1).forEach(setting -> lines.add(indent + "  " + setting));
    return lines;
  }

  /** Breaks a text into lines between its words. */
  static List<String> wrapped(String indent, String text) {
    List<String> lines = new ArrayList<>();
    StringBuilder line = new StringBuilder();
    for (String word : Printable.line(text).split(" ", -1)) {
      if (line.length() > 0 && indent.length() + line.length() + word.length() >= WIDTH) {
        lines.add(indent + line);
        line.setLength(0);
      }
      line.append(line.length() == 0 ? "" : " ").append(word);
    }
    lines.add(indent + line);
    return lines;
  }
}
