package sluice.it.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import sluice.testbed.BrokerKind;
import sluice.testkit.ReleaseJars;

/**
 * A release of a broker that {@code docs/contributing/hooks.md} names, with the modules that it
 * names.
 */
public record Release(String broker, String version, List<String> modules) {
  private static final Pattern ROW =
      Pattern.compile("(?m)^\\| (Classic|Artemis) \\| ([\\d., ]+) \\| (.*) \\|$");

  public static List<Release> resolveAll() throws IOException, InterruptedException {
    List<Release> all = listed();
    ReleaseJars.resolve(all.stream().map(Release::libraries).toList());
    return all;
  }

  /** The listed release with that version. */
  public static Release of(String version) throws IOException {
    return listed().stream()
        .filter(release -> release.version.equals(version))
        .findFirst()
        .orElseThrow(() -> new IOException(version + " is not on the page of hooks"));
  }

  public BrokerKind kind() {
    return broker.equals("Artemis") ? BrokerKind.ARTEMIS_2_57 : BrokerKind.CLASSIC_6;
  }

  public ReleaseJars libraries() {
    return new ReleaseJars(broker, version, modules);
  }

  @Override
  public String toString() {
    return broker + " " + version;
  }

  private static List<Release> listed() throws IOException {
    List<Release> all = new ArrayList<>();
    Matcher row = ROW.matcher(Files.readString(Path.of("../docs/contributing/hooks.md")));
    while (row.find()) {
      for (String version : row.group(2).split(", ", -1)) {
        all.add(
            new Release(
                row.group(1), version, List.of(row.group(3).replace("`", "").split(", ", -1))));
      }
    }
    return all;
  }
}
