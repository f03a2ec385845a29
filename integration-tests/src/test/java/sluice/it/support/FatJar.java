package sluice.it.support;

import java.io.BufferedOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;

/**
 * Packs this JVM's class path as Spring Boot does: its launcher at the top, and the libraries as
 * jars inside the jar.
 */
public final class FatJar {
  private FatJar() {}

  public static Path write(Path target, Path launcher, String mainClass) throws IOException {
    Manifest manifest = new Manifest();
    Attributes main = manifest.getMainAttributes();
    main.put(Attributes.Name.MANIFEST_VERSION, "1.0");
    main.put(Attributes.Name.MAIN_CLASS, "org.springframework.boot.loader.launch.JarLauncher");
    main.putValue("Start-Class", mainClass);
    try (JarOutputStream jar =
            new JarOutputStream(new BufferedOutputStream(Files.newOutputStream(target)), manifest);
        JarFile loader = new JarFile(launcher.toFile())) {
      for (JarEntry entry : Collections.list(loader.entries())) {
        if (entry.getName().startsWith("org/")
            || entry.getName().startsWith("META-INF/services/")) {
          store(jar, entry.getName(), loader.getInputStream(entry).readAllBytes());
        }
      }
      store(jar, "BOOT-INF/classes/", new byte[0]);
      int libraries = 0;
      for (String element : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
        Path path = Path.of(element);
        if (element.endsWith(".jar")) {
          store(
              jar,
              "BOOT-INF/lib/" + libraries++ + "-" + path.getFileName(),
              Files.readAllBytes(path));
        } else if (path.toString().endsWith("classes")) {
          storeClasses(jar, path);
        }
      }
    }
    return target;
  }

  private static void storeClasses(JarOutputStream jar, Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        store(
            jar,
            "BOOT-INF/classes/"
                + folder.relativize(file).toString().replace(File.separatorChar, '/'),
            Files.readAllBytes(file));
      }
    }
  }

  /** The launcher reads a nested jar in place, so it must not be compressed. */
  private static void store(JarOutputStream jar, String name, byte[] bytes) throws IOException {
    CRC32 checksum = new CRC32();
    checksum.update(bytes);
    ZipEntry entry = new ZipEntry(name);
    entry.setMethod(ZipEntry.STORED);
    entry.setSize(bytes.length);
    entry.setCrc(checksum.getValue());
    jar.putNextEntry(entry);
    jar.write(bytes);
  }
}
