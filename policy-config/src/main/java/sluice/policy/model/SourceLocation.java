package sluice.policy.model;

/** A line of a policy file, or with line 0 the file as a whole. */
public final class SourceLocation {
  public final String file;
  public final int line;

  public SourceLocation(String file, int line) {
    this.file = file;
    this.line = line;
  }

  @Override
  public String toString() {
    return line > 0 ? file + ":" + line : file;
  }
}
