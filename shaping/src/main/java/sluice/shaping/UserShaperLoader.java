package sluice.shaping;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.TreeMap;
import sluice.shaping.spi.Shaper;
import sluice.shaping.spi.ShaperFactory;

/**
 * Loads a custom shaper from a user's jar. The jar's classes see only the JDK and the {@code spi}
 * package.
 */
public final class UserShaperLoader {
  private static final String SPI = "sluice.shaping.spi.";

  private UserShaperLoader() {}

  public static ChainStep load(Path jar, String name, Map<String, String> options)
      throws Exception {
    if (!Files.isRegularFile(jar)) {
      throw new IOException("there is no file " + jar);
    }
    // Not closed, since the shaper may load classes at any time. It is collected with the shaper.
    ClassLoader loader = new URLClassLoader(new URL[] {jar.toUri().toURL()}, new SpiOnly());
    List<String> offered = new ArrayList<>();
    for (ShaperFactory factory : ServiceLoader.load(ShaperFactory.class, loader)) {
      if (factory.name().equals(name)) {
        Shaper shaper =
            inContextOf(
                loader,
                requireNonNull(
                    factory.create(Collections.unmodifiableMap(options)),
                    "its factory returned null"));
        return factory.removesContent()
            ? ChainStep.rewritingAnything(
                shaper, factory.getClass().getName() + new TreeMap<>(options))
            : ChainStep.shrinking(shaper);
      }
      offered.add(factory.name());
    }
    throw new IOException(
        jar
            + " has no shaper '"
            + name
            + "'; "
            + (offered.isEmpty()
                ? "it lists none in META-INF/services/" + ShaperFactory.class.getName()
                : "it has " + String.join(", ", offered)));
  }

  private static Shaper inContextOf(ClassLoader loader, Shaper shaper) {
    return payload -> {
      ClassLoader before = Thread.currentThread().getContextClassLoader();
      Thread.currentThread().setContextClassLoader(loader);
      try {
        return shaper.shape(payload);
      } finally {
        Thread.currentThread().setContextClassLoader(before);
      }
    };
  }

  private static final class SpiOnly extends ClassLoader {
    SpiOnly() {
      super(ClassLoader.getSystemClassLoader().getParent());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      if (!name.startsWith(SPI)) {
        throw new ClassNotFoundException(name);
      }
      return Class.forName(name, false, Shaper.class.getClassLoader());
    }
  }
}
