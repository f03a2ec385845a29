package sluice.it.released;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.Matrix;
import sluice.testbed.Reports;

/** Today's jar reads a policy file and a log as release 0.1.0 did. It may say more of them. */
@Tag(Matrix.ONCE)
class ReleasedFilesIT {
  @Test
  void aPolicyFileWithEveryKeyMeansTheSame() throws Exception {
    assertThat(values(Released.explainEveryKey())).containsAllEntriesOf(recorded("explained.json"));
  }

  @Test
  void aLogGivesTheSameFigures() throws Exception {
    // The release gave the worst interval's jitter where its manual promised the mean.
    Map<String, String> expected = new TreeMap<>();
    recorded("report.json")
        .forEach((path, value) -> expected.put(path.replace("/jitter", "/worstJitter"), value));
    assertThat(values(Released.reportOnLog())).containsAllEntriesOf(expected);
  }

  private static Map<String, String> recorded(String file) throws IOException {
    return values(Reports.parse(Files.readString(Released.FOLDER.resolve(file))));
  }

  /** Each value in the document, by its path. */
  private static Map<String, String> values(JsonNode document) {
    Map<String, String> values = new TreeMap<>();
    collect("", document, values);
    return values;
  }

  private static void collect(String path, JsonNode node, Map<String, String> values) {
    if (node.isValueNode()) {
      values.put(path, node.asText());
    } else if (node.isObject()) {
      node.properties()
          .forEach(each -> collect(path + "/" + each.getKey(), each.getValue(), values));
    } else {
      for (int i = 0; i < node.size(); i++) {
        collect(path + "/" + i, node.get(i), values);
      }
    }
  }
}
