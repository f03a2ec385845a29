package sluice.policy.parser;

import sluice.policy.model.SourceLocation;

/**
 * Estimates the heap that one reading takes, over all its files. Each single limit leaves room for
 * real use, so together they would allow far too much.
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

  /** Takes the place that names the file. */
  void addFile(FileContent content, SourceLocation location) {
    fileBytes += content.size();
    if (fileBytes > FileContent.MAX_BYTES_IN_ALL) {
      throw new PolicyException(location, "the files together are larger than 8 MiB");
    }
    add((long) COPIES_OF_A_FILE * content.size(), location.file, location.line);
  }
}
