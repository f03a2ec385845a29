package sluice.policy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.Map;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;
import sluice.policy.resolve.EffectiveSettings;
import sluice.policy.resolve.PolicyResolver;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

/** Policy files from strings, and messages from maps. */
public final class Fixtures {
  private Fixtures() {}

  public static PolicySnapshot read(String yaml) {
    return read(Map.of("qos.yaml", yaml));
  }

  public static PolicySnapshot read(byte[] bytes) {
    return PolicyReader.read(Path.of("qos.yaml"), path -> FileContent.of(bytes));
  }

  public static PolicySnapshot read(Map<String, String> files) {
    return PolicyReader.read(
        Path.of("qos.yaml"),
        path ->
            files.containsKey(path.toString())
                ? FileContent.of(files.get(path.toString()).getBytes(UTF_8))
                : FileContent.read(path));
  }

  public static Client user(String name) {
    return new Client.Builder("connection").user(name).build();
  }

  public static Address topic(String name) {
    return Address.of(Address.Kind.TOPIC, name);
  }

  /** The verdict for a subscriber and a plain message. */
  public static EffectiveSettings effectiveSettings(
      PolicySnapshot snapshot, String user, String topic) {
    return new PolicyResolver(snapshot, "", Operation.SUBSCRIBE, user(user), topic(topic))
        .effectiveSettings(Sample.PLAIN);
  }

  public record Sample(
      Map<String, Object> fields, long bodyBytes, int priority, boolean persistent, Client producer)
      implements MessageView {
    public static final Sample PLAIN = with(Map.of());

    public static Sample with(Map<String, Object> fields) {
      return new Sample(fields, 100, 4, false, Client.UNKNOWN);
    }

    @Override
    public Object field(String name) {
      return fields.get(name);
    }
  }
}
