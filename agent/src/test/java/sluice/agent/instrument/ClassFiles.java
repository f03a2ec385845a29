package sluice.agent.instrument;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.Handle;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;

/** Looks into class files without loading them. */
final class ClassFiles {
  private ClassFiles() {}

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

  /** Each call and field access in a class's code. An {@code invokedynamic} has no owner. */
  static List<Use> usesIn(byte[] file) {
    List<Use> uses = new ArrayList<>();
    MethodVisitor code =
        new MethodVisitor(Opcodes.ASM9) {
          @Override
          public void visitMethodInsn(int op, String owner, String name, String type, boolean itf) {
            uses.add(new Use(owner, name, type));
          }

          @Override
          public void visitFieldInsn(int op, String owner, String name, String type) {
            uses.add(new Use(owner, name, type));
          }

          @Override
          public void visitInvokeDynamicInsn(
              String name, String type, Handle link, Object... with) {
            uses.add(new Use("", name, type));
          }
        };
    new ClassReader(file)
        .accept(
            new ClassVisitor(Opcodes.ASM9) {
              @Override
              public MethodVisitor visitMethod(
                  int access, String name, String type, String signature, String[] exceptions) {
                return code;
              }
            },
            ClassReader.SKIP_DEBUG);
    return uses;
  }

  record Use(String owner, String name, String descriptor) {}
}
