package sluice.testbed.server;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/** Packs one package of the test bed as a web application, for either namespace. */
final class WebArchive {
  private static final Remapper TO_JAVAX =
      new Remapper(Opcodes.ASM9) {
        @Override
        public String map(String name) {
          return name.replaceFirst("^jakarta/", "javax/");
        }

        @Override
        public Object mapValue(Object value) {
          return value instanceof String
              ? ((String) value).replaceFirst("^jakarta\\.", "javax.")
              : super.mapValue(value);
        }
      };

  private WebArchive() {}

  static void write(String packageName, boolean isJakarta, Path archive)
      throws IOException, URISyntaxException {
    String folder = "sluice/testbed/server/" + packageName;
    Path classes =
        Paths.get(WebArchive.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    try (FileSystem jar =
            Files.isDirectory(classes)
                ? null
                : FileSystems.newFileSystem(classes, (ClassLoader) null);
        Stream<Path> files =
            Files.list(jar == null ? classes.resolve(folder) : jar.getPath(folder));
        JarOutputStream out = new JarOutputStream(Files.newOutputStream(archive))) {
      for (Path file : files.collect(Collectors.toList())) {
        out.putNextEntry(new JarEntry("WEB-INF/classes/" + folder + "/" + file.getFileName()));
        byte[] bytes = Files.readAllBytes(file);
        out.write(isJakarta ? bytes : toJavax(bytes));
      }
    }
  }

  private static byte[] toJavax(byte[] bytes) {
    ClassWriter renamed = new ClassWriter(0);
    new ClassReader(bytes).accept(new ClassRemapper(renamed, TO_JAVAX), 0);
    return renamed.toByteArray();
  }
}
