package sluice.policy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.Map;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.MessageView;
import sluice.policy.match.Operation;
import sluice.policy.model.Snapshot;
import sluice.policy.read.FileContent;
import sluice.policy.read.PolicyReader;
import sluice.policy.resolve.Decision;
import sluice.policy.resolve.Verdict;

/** Policy files from strings, and messages from maps. */
public final class Fixtures {
  private Fixtures() {}

  public static Snapshot read(String yaml) {
    return read(Map.of("qos.yaml", yaml));
  }

  public static Snapshot read(byte[] bytes) {
    return PolicyReader.read(Path.of("qos.yaml"), path -> FileContent.of(bytes));
  }

  public static Snapshot read(Map<String, String> files) {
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
  public static Verdict verdict(Snapshot snapshot, String user, String topic) {
    return new Decision(snapshot, "", Operation.SUBSCRIBE, user(user), topic(topic))
        .verdict(Sample.PLAIN);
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
