package sluice.shaping.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.shaping.spi.Payload;

class XsltShaperTest {
  private static final String NAME = "<n><xsl:value-of select='/r/name'/></n>";

  @TempDir Path folder;

  private static Object shape(String template, Object body) throws Exception {
    return new XsltShaper(
            "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform' xmlns:system='http://xml.apache.org/xalan/java/java.lang.System' exclude-result-prefixes='system'>"
                + "<xsl:output omit-xml-declaration='yes'/><xsl:template match='/' name='all'>"
                + template
                + "</xsl:template></xsl:stylesheet>")
        .shape(new Payload(body, Map.of()))
        .body();
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16", "UTF-16LE", "ISO-8859-1"})
  void aDocumentIsReadInItsOwnEncoding(String encoding) throws Exception {
    String xml =
        "<?xml version='1.0' encoding='" + encoding + "'?><r><name>Zürich</name><rest/></r>";
    assertThat(shape(NAME, xml)).isEqualTo("<n>Zürich</n>");
    assertThat(shape(NAME, xml.getBytes(Charset.forName(encoding))))
        .isEqualTo("<n>Zürich</n>".getBytes(UTF_8));
  }

  @Test
  void neitherTheDocumentNorTheStylesheetReachesOut() throws Exception {
    String file = Files.writeString(folder.resolve("other.xml"), "<o>other</o>").toUri().toString();
    assertThatThrownBy(
            () ->
                shape(
                    NAME,
                    "<!DOCTYPE r [<!ENTITY e SYSTEM '" + file + "'>]><r><name>&e;</name></r>"))
        .hasMessageContaining("DOCTYPE");
    assertThatThrownBy(() -> shape("<xsl:copy-of select='document(/r)'/>", "<r>" + file + "</r>"))
        .hasMessageContaining("accessExternalStylesheet");
    assertThatThrownBy(
            () -> shape("<xsl:value-of select=\"system:setProperty('reached', 'yes')\"/>", "<r/>"))
        .hasMessageContaining("extension function");
    assertThat(System.getProperty("reached")).isNull();
  }

  @Test
  void aBombIsRefused() {
    assertThatThrownBy(() -> shape(NAME, "<a>".repeat(10_000) + "</a>".repeat(10_000)))
        .hasMessageContaining("depth");
    assertThatThrownBy(() -> shape(NAME, "<r>" + "<a/>".repeat(1_100_000) + "</r>"))
        .hasMessageContaining("4 MB");
    assertThatThrownBy(() -> shape("<xsl:call-template name='all'/><x/>", "<r/>"))
        .hasMessageContaining("recurses");
    String wide = "<r>" + "<a/>".repeat(50_000) + "</r>";
    for (Object body : List.of(wide, wide.getBytes(UTF_8))) {
      assertThatThrownBy(
              () ->
                  shape(
                      "<xsl:for-each select='//a'><xsl:copy-of select='/'/></xsl:for-each>", body))
          .hasMessageContaining("4 MB");
    }
  }

  @Test
  void theLargestDocumentFitsTheHeap() throws Exception {
    assertThat(
            shape("<xsl:value-of select='count(//a)'/>", "<r>" + "<a/>".repeat(999_000) + "</r>"))
        .isEqualTo("999000");
  }
}
