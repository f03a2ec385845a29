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

  /** Equal for the same content, whatever the layout and the order of keys. 0 until it is read. */
  private int hash;

  YamlNode(Kind kind, int line, String written) {
    this.kind = kind;
    this.line = line;
    // Text pasted from a page or a word processor brings other kinds of space.
    text = written.replace('\u00A0', ' ').replace('\u202F', ' ').replace('\u2009', ' ').trim();
    startsWithNoBreakSpace = written.startsWith("\u00A0");
    children = isScalar() ? Collections.emptyList() : new ArrayList<>();
  }

  int hash() {
    return hash;
  }

  /** Computes the hash, once all children have theirs. */
  void complete() {
    int sum = text.hashCode();
    for (int i = 0; i < children.size(); i += kind == Kind.MAPPING ? 2 : 1) {
      int own = children.get(i).hash;
      sum = kind == Kind.MAPPING ? sum + mix(mix(own) + children.get(i + 1).hash) : mix(sum) + own;
    }
    hash = mix(sum + 1);
  }

  /** Spreads the bits, so that swapping two values changes a sum of hashes. */
  private static int mix(int value) {
    int product = value * 0x9E3779B9;
    return product ^ (product >>> 15);
  }

  boolean isScalar() {
    return kind != Kind.LIST && kind != Kind.MAPPING;
  }
}
