package sluice.agent.text;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class JsonWriterTest {
  @Test
  void textBecomesPrintableAsciiThatCannotEndAScript() {
    String text = "</script>\"\\" + (char) 0x1b + (char) 0x7f + "ü";

    assertThat(JsonWriter.quote(text))
        .isEqualTo("\"\\u003c/script>\\\"\\\\\\u001b\\u007f\\u00fc\"");
  }
}
