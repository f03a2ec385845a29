package sluice.agent.instrument;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.tree.ClassNode;

/** Looks into a host's classes and Sluice's, without loading them. */
final class ClassFiles {
  private final ClassLoader host;
  private final Map<String, Optional<ClassNode>> known = new HashMap<>();

  ClassFiles(ClassLoader host) {
    this.host = host;
  }

  /** The internal names of the classes in a jar or a folder. */
  static List<String> namesIn(Path place) throws IOException {
    if (Files.isDirectory(place)) {
      try (Stream<Path> files = Files.walk(place)) {
        return files
            .map(file -> place.relativize(file).toString().replace('\\', '/'))
            .filter(name -> name.endsWith(".class"))
            .map(name -> name.replace(".class", ""))
            .toList();
      }
    }
    try (FileSystem jar = FileSystems.newFileSystem(place)) {
      return namesIn(jar.getPath("/"));
    }
  }

  /**
   * Those in the same folder or jar as one of Sluice's classes, which may be the packaged agent.
   */
  static List<String> namesBeside(Class<?> own) throws IOException {
    String place = own.getProtectionDomain().getCodeSource().getLocation().toString();
    return namesIn(Path.of(URI.create(place.replaceAll("^jar:|!/.*", "")))).stream()
        .map(name -> name.replaceFirst("^isolated/", ""))
        .toList();
  }

  static ClassNode parse(byte[] bytes) {
    ClassNode node = new ClassNode();
    new ClassReader(bytes).accept(node, ClassReader.SKIP_DEBUG);
    return node;
  }

  Optional<ClassNode> find(String type) {
    return known.computeIfAbsent(type, this::read);
  }

  /** Whether the class has or inherits a member with a name and descriptor that pass. */
  boolean has(String type, BiPredicate<String, String> wanted) {
    return find(type)
        .filter(
            node ->
                node.fields.stream().anyMatch(field -> wanted.test(field.name, field.desc))
                    || node.methods.stream().anyMatch(each -> wanted.test(each.name, each.desc))
                    || parentsOf(node).stream().anyMatch(parent -> has(parent, wanted)))
        .isPresent();
  }

  private static List<String> parentsOf(ClassNode node) {
    List<String> parents = new ArrayList<>(node.interfaces);
    if (node.superName != null) {
      parents.add(node.superName);
    }
    return parents;
  }

  private Optional<ClassNode> read(String type) {
    ClassLoader loader = type.startsWith("sluice/") ? Hook.class.getClassLoader() : host;
    try {
      return Optional.of(parse(ClassBytes.read(loader, type)));
    } catch (IOException absent) {
      return Optional.empty();
    }
  }
}
