package sluice.policy.parser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.policy.Fixtures.read;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.ShaperDefinition;
import sluice.policy.resolve.PolicyLinter;

class ShapersTest {
  private static PolicySnapshot file(String shaper, String when) {
    return read(
        "shapers: {s: {"
            + shaper
            + "}}\ntypes: {t: {topic: a.>}, any: {user: a}}\npolicies: [{when: {"
            + when
            + "}, shape: s}]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "resize: 480x360, quality: 0.6",
        "Resize: 480 X 360, quality: 60%",
        "resize: 480\u00D7360 px, quality: '.6'"
      })
  void aSizeAndAQualityReadTheSameHoweverTheyAreTyped(String shaper) {
    ShaperDefinition.Image image =
        (ShaperDefinition.Image)
            file(shaper, "operation: publish, topic: a").policies.get(0).shape.get(0).get(0);
    assertThat(List.<Object>of(image.width, image.height, image.crops, image.quality))
        .containsExactly(480, 360, false, 0.6);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      entry: a                   | needs one of
      resize: 480                | as in 480x360
      resize: 0x10               | from 1 to
      resize: 4x3, crop: 2x1     | not both
      quality: 60                | as in 0.6 or 60%
      keep: a, quality: 0.5      | is for images
      keep: "a, b"               | go in a list
      drop: "items[0].a"         | arrays need no index
      strip: [a, b]              | {properties: [a, b]}
      xslt: absent.xsl           | cannot read absent.xsl: no such file
      jar: a.jar                 | needs 'use'
      compress: false            | shape: original
      """)
  void aWrongShaperIsRefusedWithItsLine(String shaper, String cause) {
    assertThatThrownBy(() -> file(shaper, "operation: publish, topic: a"))
        .hasMessageStartingWith("qos.yaml:1: ")
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"queue: [a, b.*]", "type: t", "destination: '/img\\.(a|b)/'"})
  void aPolicyThatNamesItsDestinationsMayShape(String when) {
    assertThat(PolicyLinter.of(file("strip: body", "operation: publish, " + when))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "user: a",
        "queue: [a, '*.b']",
        "topic: '>'",
        "type: [t, any]",
        "not: {queue: a}",
        "queue: '/a|.*/'",
        "queue: '/a?.*/'",
        "queue: '/.*a/'"
      })
  void aSlipCannotShapeEverything(String when) {
    assertThatThrownBy(() -> file("strip: body", "operation: publish, " + when))
        .hasMessageStartingWith("qos.yaml:3: ")
        .hasMessageContaining("starts with a literal");
  }

  @Test
  void fitListsVersionsAndIsForSubscribers() {
    String file =
        "shapers: {a: {quality: 0.5}, b: {compress: true}}\npolicies: [{when: {topic: t%s}, shape: {fit: [original, a, [a, b]]}}]";
    assertThat(read(file.formatted("")).policies.get(0).shape)
        .extracting(List::size)
        .containsExactly(0, 1, 2);
    assertThatThrownBy(() -> read(file.formatted(", operation: publish")))
        .hasMessageContaining("is for subscribers");
  }
}
