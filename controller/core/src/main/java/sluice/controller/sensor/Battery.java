package sluice.controller.sensor;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads the mean charge of the machine's batteries from Linux's list of power supplies. */
final class Battery implements Sensor {
  private final Path supplies;

  Battery(Path supplies) {
    this.supplies = supplies;
  }

  @Override
  public double read(long nowNanos) throws IOException {
    double percents = 0;
    int batteries = 0;
    if (Files.isDirectory(supplies)) {
      try (DirectoryStream<Path> all = Files.newDirectoryStream(supplies)) {
        for (Path supply : all) {
          // A wireless mouse's battery has the scope "Device".
          if (text(supply, "type").equals("Battery")
              && !text(supply, "scope").equals("Device")
              && !text(supply, "capacity").isEmpty()) {
            percents += Double.parseDouble(text(supply, "capacity"));
            batteries++;
          }
        }
      }
    }
    if (batteries == 0) {
      throw new IOException("no battery was found");
    }
    return percents / batteries / 100;
  }

  private static String text(Path supply, String name) throws IOException {
    Path file = supply.resolve(name);
    return Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8).trim() : "";
  }
}
