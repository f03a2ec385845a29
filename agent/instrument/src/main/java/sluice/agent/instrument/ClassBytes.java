package sluice.agent.instrument;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;

/** Reads a class file without loading the class. */
public final class ClassBytes {
  private ClassBytes() {}

  public static String nameOf(Class<?> type) {
    return type.getName().replace('.', '/');
  }

  public static byte[] read(ClassLoader loader, String internalName) throws IOException {
    try (InputStream in = loader.getResourceAsStream(internalName + ".class")) {
      if (in == null) {
        throw new IOException("it has no class " + internalName);
      }
      ByteArrayOutputStream all = new ByteArrayOutputStream();
      byte[] chunk = new byte[16_384];
      for (int n = in.read(chunk); n >= 0; n = in.read(chunk)) {
        all.write(chunk, 0, n);
      }
      return all.toByteArray();
    }
  }
}
