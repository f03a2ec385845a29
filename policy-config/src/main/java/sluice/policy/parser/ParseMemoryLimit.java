package sluice.policy.parser;

import sluice.policy.model.SourceLocation;

/**
 * Limits the estimated heap that parsing a file and all that it names may take. Each of the
 * parser's other limits leaves room for real use, so together they would allow far too much.
 */
final class ParseMemoryLimit {
  private static final long MAX_HEAP_BYTES = 64L << 20;

  /** The text, and the bytes that the watcher compares. */
  private static final int COPIES_OF_A_FILE = 4;

  private long heapBytes;
  private long fileBytes;

  void add(long bytes, String file, int line) {
    heapBytes += bytes;
    if (heapBytes > MAX_HEAP_BYTES) {
      throw new PolicyException(
          new SourceLocation(file, line),
          "with aliases, types and included files expanded, all this needs more than 64 MiB of memory; use fewer or shorter lists, patterns and selectors");
    }
  }

  /**
   * Counts a file's content. An error is reported at {@code location}, the line that names the
   * file.
   */
  void addFile(FileContent content, SourceLocation location) {
    fileBytes += content.size();
    if (fileBytes > FileContent.MAX_BYTES_IN_ALL) {
      throw new PolicyException(location, "the files together are larger than 8 MiB");
    }
    add((long) COPIES_OF_A_FILE * content.size(), location.file, location.line);
  }
}
