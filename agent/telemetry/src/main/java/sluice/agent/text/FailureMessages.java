package sluice.agent.text;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;

/** Describes failures of files and sockets in words. */
public final class FailureMessages {
  private FailureMessages() {}

  /** Several of the JDK's exceptions hold only a path, and say the rest by their class. */
  public static String reasonOf(Throwable failure) {
    if (failure instanceof AccessDeniedException) {
      return "permission denied";
    }
    if (failure instanceof NoSuchFileException) {
      return "no such file or folder";
    }
    if (failure instanceof FileAlreadyExistsException) {
      return "a file is in the way at " + failure.getMessage();
    }
    return failure instanceof IOException
        ? String.valueOf(failure.getMessage())
        : failure.toString();
  }
}
