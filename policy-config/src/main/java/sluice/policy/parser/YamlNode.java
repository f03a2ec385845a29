package sluice.policy.parser;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * A scalar, list or mapping of a YAML document, as it is written. An alias is the same object as
 * the node that it names.
 */
final class YamlNode {
  enum Kind {
    TEXT,
    /** Text with a tag that YAML does not define. */
    TAGGED,
    NULL,
    /** The key {@code <<}. */
    MERGE,
    LIST,
    MAPPING
  }

  final Kind kind;
  final int line;

  /** A scalar's text, trimmed. */
  final String text;

  final boolean startsWithNoBreakSpace;

  /** A list's entries, or a mapping's keys and values in turn. */
  final List<YamlNode> children;

  YamlNode(Kind kind, int line, String written) {
    this.kind = kind;
    this.line = line;
    // Text pasted from a page or a word processor brings other kinds of space.
    text = written.replace('\u00A0', ' ').replace('\u202F', ' ').replace('\u2009', ' ').trim();
    startsWithNoBreakSpace = written.startsWith("\u00A0");
    children = isScalar() ? Collections.emptyList() : new ArrayList<>();
  }

  boolean isScalar() {
    return kind != Kind.LIST && kind != Kind.MAPPING;
  }
}
