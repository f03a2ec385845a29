package sluice.policy.parser;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.events.AliasEvent;
import org.yaml.snakeyaml.events.CollectionEndEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.Parser;

/**
 * Builds a tree for each document from the YAML parser's events. The library's own trees take three
 * times the memory, and cannot be stopped while they grow.
 */
final class YamlTreeBuilder {
  private static final int MAX_ALIASES = 10_000;
  private static final int NODE_BYTES = 40;
  private static final int STRING_BYTES = 48;
  private static final int LIST_BYTES = 80;
  private static final int MOST_SHARED_TEXTS = 1000;

  private final YamlFile file;
  private final Parser events;
  private final Map<String, YamlNode> anchors = new HashMap<>();

  /**
   * The first texts seen, so that repeats share one string. They include the keys that every policy
   * repeats.
   */
  private final Map<String, String> sharedTexts = new HashMap<>();

  private int aliases;

  YamlTreeBuilder(YamlFile file, Parser events) {
    this.file = file;
    this.events = events;
  }

  /** The next document, or null after the last. */
  @Nullable YamlNode next() {
    anchors.clear();
    while (!events.checkEvent(Event.ID.StreamEnd)) {
      if (events.getEvent().is(Event.ID.DocumentStart)) {
        return node(0);
      }
    }
    return null;
  }

  private YamlNode node(int depth) {
    NodeEvent event = (NodeEvent) events.getEvent();
    int line = event.getStartMark().getLine() + 1;
    if (event instanceof AliasEvent) {
      return named(event.getAnchor(), line);
    }
    if (depth > YamlFile.MAX_NESTING) {
      throw file.error(line, "the file nests more than " + YamlFile.MAX_NESTING + " levels deep");
    }
    YamlNode node =
        event instanceof ScalarEvent
            ? scalar((ScalarEvent) event, line)
            : new YamlNode(
                event.is(Event.ID.MappingStart) ? YamlNode.Kind.MAPPING : YamlNode.Kind.LIST,
                line,
                "");
    file.charge(NODE_BYTES + (node.isScalar() ? 0 : LIST_BYTES), line);
    if (event.getAnchor() != null) {
      file.charge(2L * (STRING_BYTES + event.getAnchor().length()), line);
      anchors.put(event.getAnchor(), node);
    }
    if (!node.isScalar()) {
      while (!(events.peekEvent() instanceof CollectionEndEvent)) {
        node.children.add(node(depth + 1));
      }
      events.getEvent();
    }
    node.complete();
    return node;
  }

  private YamlNode named(String anchor, int line) {
    YamlNode node = anchors.get(anchor);
    if (node == null) {
      throw file.error(line, "not valid YAML: " + YamlFile.UNDEFINED_ALIAS);
    }
    if (!node.isScalar() && ++aliases > MAX_ALIASES) {
      throw file.error(line, "there are more than " + MAX_ALIASES + " aliases");
    }
    return node;
  }

  private YamlNode scalar(ScalarEvent event, int line) {
    String written = file.withBraces(event.getValue());
    String text = sharedTexts.get(written);
    if (text == null) {
      text = written;
      file.charge(STRING_BYTES + 2L * text.length(), line);
      if (sharedTexts.size() < MOST_SHARED_TEXTS) {
        sharedTexts.put(text, text);
      }
    }
    return new YamlNode(kindOf(event), line, text);
  }

  private static YamlNode.Kind kindOf(ScalarEvent event) {
    String tag = event.getTag();
    if (tag != null && !tag.equals("!")) {
      return tag.equals(Tag.NULL.getValue())
          ? YamlNode.Kind.NULL
          : tag.equals(Tag.MERGE.getValue())
              ? YamlNode.Kind.MERGE
              : tag.startsWith(Tag.PREFIX) ? YamlNode.Kind.TEXT : YamlNode.Kind.TAGGED;
    }
    switch (event.getImplicit().canOmitTagInPlainScalar() ? event.getValue() : "quoted") {
      case "~":
      case "null":
      case "Null":
      case "NULL":
        return YamlNode.Kind.NULL;
      case "<<":
        return YamlNode.Kind.MERGE;
      default:
        return YamlNode.Kind.TEXT;
    }
  }
}
