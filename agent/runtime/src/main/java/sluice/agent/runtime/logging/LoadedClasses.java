package sluice.agent.runtime.logging;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The classes that one class loader and its parents have loaded already. Asking loads none, so it
 * cannot start a logging library before the host does.
 */
final class LoadedClasses {
  /** The loader and its parents, without the bootstrap loader. */
  final List<ClassLoader> loaders = new ArrayList<>();

  private final List<Class<?>[]> classes = new ArrayList<>();

  LoadedClasses(
      @Nullable ClassLoader host, Function<@Nullable ClassLoader, Class<?>[]> initiatedBy) {
    for (ClassLoader loader = host; loader != null; loader = loader.getParent()) {
      loaders.add(loader);
      classes.add(initiatedBy.apply(loader));
    }
    classes.add(initiatedBy.apply(null));
  }

  @Nullable Class<?> find(String name) {
    return classes.stream()
        .flatMap(Stream::of)
        .filter(type -> type.getName().equals(name))
        .findFirst()
        .orElse(null);
  }
}
