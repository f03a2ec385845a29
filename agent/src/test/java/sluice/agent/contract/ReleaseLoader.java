package sluice.agent.contract;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Enumeration;
import java.util.List;
import sluice.agent.instrument.ClassBytes;

/**
 * Loads a hooked copy of another release of a broker than the one on the tests' class path, with
 * that release's libraries. It shares the JMS interfaces with the tests.
 */
final class ReleaseLoader extends URLClassLoader {
  private final Class<?> embedding;

  /** {@code embedding} is the class that starts the broker, of which it has its own copy too. */
  ReleaseLoader(List<Path> jars, Class<?> embedding) throws IOException {
    super(new URL[0], embedding.getClassLoader());
    this.embedding = embedding;
    for (Path jar : jars) {
      addURL(jar.toUri().toURL());
    }
  }

  @Override
  public URL getResource(String name) {
    URL own = findResource(name);
    return own != null || isOfBroker(name) ? own : super.getResource(name);
  }

  @Override
  public Enumeration<URL> getResources(String name) throws IOException {
    return findResources(name);
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    String path = name.replace('.', '/');
    boolean isOwn =
        name.startsWith(embedding.getName())
            || isOfBroker(path)
            || (!name.startsWith("javax.") && findResource(path + ".class") != null);
    if (!isOwn) {
      return super.loadClass(name, resolve);
    }
    Class<?> loaded = findLoadedClass(name);
    if (loaded != null) {
      return loaded;
    }
    try {
      byte[] bytes = InProcessAgent.INSTANCE.hooked(this, name, ClassBytes.read(this, path));
      return defineClass(name, bytes, 0, bytes.length);
    } catch (IOException absent) {
      throw new ClassNotFoundException(name, absent);
    }
  }

  private static boolean isOfBroker(String resource) {
    return resource.contains("org/apache/activemq/");
  }
}
