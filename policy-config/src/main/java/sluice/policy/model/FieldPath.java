package sluice.policy.model;

import java.util.List;
import sluice.policy.match.ImmutableLists;

/** An entry of {@code fields}: where in a message's body a value is. Immutable. */
public final class FieldPath {
  public final boolean isXml;

  /**
   * For JSON the keys and array indexes from the top. For XML the elements from the root, of which
   * the last may be an attribute, written with {@code @}.
   */
  public final List<String> steps;

  public FieldPath(boolean isXml, List<String> steps) {
    this.isXml = isXml;
    this.steps = ImmutableLists.copyOf(steps);
  }

  @Override
  public String toString() {
    return isXml ? "xml " + String.join("/", steps) : "json " + String.join(".", steps);
  }
}
