package sluice.policy.parser;

import java.util.Arrays;
import java.util.List;
import sluice.policy.model.FieldPath;

/** Reads one entry of {@code fields}. */
final class FieldReader {
  private static final int MOST_STEPS = 32;
  private static final String XML_NAME = "[^\\s/@:*\\[\\]()]+";

  private FieldReader() {}

  static FieldPath read(YamlValue value) {
    if (!value.key.matches("[\\p{L}_$][\\p{L}\\p{N}_$]*") || value.key.startsWith("JMS")) {
      throw value.error(
          "a field's name has letters, digits and _, as in a selector, and does not start with JMS");
    }
    YamlSection section = value.isMapping() ? new YamlSection(value, "json xml") : null;
    if (section == null || section.has("json") == section.has("xml")) {
      throw value.error("give one path, as in {json: order.customer} or {xml: order/@region}");
    }
    boolean isXml = section.has("xml");
    YamlValue path = section.require(isXml ? "xml" : "json");
    List<String> steps = path.as(isXml ? FieldReader::xmlSteps : FieldReader::jsonSteps);
    if (steps.size() > MOST_STEPS) {
      throw path.error("a path has at most " + MOST_STEPS + " steps");
    }
    return new FieldPath(isXml, steps);
  }

  /** Also takes the start and the indexes of a JSONPath, as in {@code $.lines[0].sku}. */
  private static List<String> jsonSteps(String text) {
    String plain = text.replaceAll("\\[(\\d+)]", ".$1").replaceFirst("^\\$?\\.", "");
    List<String> steps = Arrays.asList(plain.split("\\.", -1));
    if (steps.contains("") || steps.contains("*") || plain.contains("[")) {
      throw new IllegalArgumentException(
          "write keys and indexes with dots, as in order.lines.0.sku");
    }
    return steps;
  }

  private static List<String> xmlSteps(String text) {
    List<String> steps = Arrays.asList(text.replaceFirst("^/", "").split("/", -1));
    for (int i = 0; i < steps.size(); i++) {
      if (!steps.get(i).matches((i > 0 && i == steps.size() - 1 ? "@?" : "") + XML_NAME)) {
        throw new IllegalArgumentException(
            "name each element from the root, without a prefix, as in order/ship-to/@region");
      }
    }
    return steps;
  }
}
