package sluice.agent.bootstrap;

import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;

/**
 * The class loader that keeps Sluice and its libraries apart from the host. It loads them from the
 * jar's {@code isolated/} folder, and sees none of the host's classes.
 */
public final class IsolatedLoader extends ClassLoader {
  private static final String FOLDER = "isolated/";

  static {
    registerAsParallelCapable();
  }

  /** Kept open, so that replacing or deleting the file does not harm a running JVM. */
  private final JarFile jar;

  private final Set<String> packages = new HashSet<>();

  private volatile @Nullable String checksum;

  private IsolatedLoader(JarFile jar) {
    super(null);
    this.jar = jar;
  }

  static IsolatedLoader ofOwnJar() throws IOException, URISyntaxException {
    URI location = Agent.class.getProtectionDomain().getCodeSource().getLocation().toURI();
    return new IsolatedLoader(new JarFile(new File(location), false));
  }

  /** A checksum of the entries in the jar that it has open, whatever has become of the file. */
  public String checksum() {
    String known = checksum;
    if (known == null) {
      long sum = 0;
      for (JarEntry entry : Collections.list(jar.entries())) {
        sum += entry.getCrc() ^ entry.getName().hashCode();
      }
      known = String.format("%08x", (int) sum);
      checksum = known;
    }
    return known;
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    if (name.startsWith("sluice.agent.bootstrap.")) {
      return Class.forName(name, false, Agent.class.getClassLoader());
    }
    if (name.startsWith("com.sun.net.httpserver.")) {
      // From Java 9 on, the platform's loader has these.
      return Class.forName(name, false, ClassLoader.getSystemClassLoader());
    }
    JarEntry entry = jar.getJarEntry(FOLDER + name.replace('.', '/') + ".class");
    if (entry == null) {
      throw new ClassNotFoundException(name);
    }
    byte[] bytes = new byte[(int) entry.getSize()];
    try (DataInputStream in = new DataInputStream(jar.getInputStream(entry))) {
      in.readFully(bytes);
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
    definePackageOf(name);
    return defineClass(name, bytes, 0, bytes.length, Agent.class.getProtectionDomain());
  }

  /**
   * Defines the class's package. Java 8 would leave the class without one, which breaks the JPEG
   * library.
   */
  private void definePackageOf(String className) {
    String name = className.substring(0, className.lastIndexOf('.'));
    synchronized (packages) {
      if (packages.add(name)) {
        try {
          definePackage(name, null, null, null, null, null, null, null);
        } catch (IllegalArgumentException onBootClassPath) {
          // Java 8 then uses the package from the boot class path.
        }
      }
    }
  }

  @Override
  public @Nullable InputStream getResourceAsStream(String name) {
    JarEntry entry = jar.getJarEntry(FOLDER + name);
    try {
      return entry == null ? null : jar.getInputStream(entry);
    } catch (IOException e) {
      return null;
    }
  }
}
