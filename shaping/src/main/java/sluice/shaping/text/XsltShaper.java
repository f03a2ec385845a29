package sluice.shaping.text;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import javax.xml.XMLConstants;
import javax.xml.transform.ErrorListener;
import javax.xml.transform.Templates;
import javax.xml.transform.Transformer;
import javax.xml.transform.TransformerException;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.stream.StreamResult;
import org.xml.sax.InputSource;
import sluice.shaping.spi.Payload;
import sluice.shaping.spi.Shaper;

/**
 * Transforms an XML body with an XSLT 1.0 stylesheet, using the JDK's own processor. The stylesheet
 * can access nothing but the document.
 */
public final class XsltShaper implements Shaper {
  /** The processor keeps the whole document in memory, at up to ten times its size. */
  private static final int MOST_BYTES = 4_000_000;

  private final Templates templates;

  /** Throws if the stylesheet is wrong. */
  public XsltShaper(String text) throws Exception {
    TransformerFactory factory =
        SecureXmlParser.jdkFactory(
            TransformerFactory.class,
            "com.sun.org.apache.xalan.internal.xsltc.trax.TransformerFactoryImpl");
    factory.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
    factory.setFeature("http://www.oracle.com/xml/jaxp/properties/enableExtensionFunctions", false);
    factory.setAttribute(XMLConstants.ACCESS_EXTERNAL_DTD, "");
    factory.setAttribute(XMLConstants.ACCESS_EXTERNAL_STYLESHEET, "");
    factory.setErrorListener(new Strict());
    templates =
        factory.newTemplates(SecureXmlParser.source(new InputSource(new StringReader(text))));
  }

  @Override
  public Payload shape(Payload payload) throws Exception {
    Object body = payload.body();
    if (!(body instanceof String || body instanceof byte[])) {
      throw new IOException("its body is neither text nor bytes");
    }
    if ((body instanceof byte[] ? ((byte[]) body).length : body.toString().length()) > MOST_BYTES) {
      throw new IOException("its XML is longer than 4 MB");
    }
    Transformer transformer = templates.newTransformer();
    transformer.setErrorListener(new Strict());
    try {
      if (body instanceof String) {
        String text = (String) body;
        StringWriter out = new BoundedText();
        transformer.transform(
            SecureXmlParser.source(
                new InputSource(
                    new StringReader(text.startsWith("\uFEFF") ? text.substring(1) : text))),
            new StreamResult(out));
        return payload.withBody(out.toString());
      }
      ByteArrayOutputStream out = new BoundedBytes();
      transformer.transform(
          SecureXmlParser.source(new InputSource(new ByteArrayInputStream((byte[]) body))),
          new StreamResult(out));
      return payload.withBody(out.toByteArray());
    } catch (StackOverflowError endless) {
      throw new IOException("the stylesheet recurses too deep for it", endless);
    }
  }

  private static void checkOutput(int length) {
    if (length > MOST_BYTES || Thread.currentThread().isInterrupted()) {
      throw new IllegalStateException("the result is longer than 4 MB, or took too long");
    }
  }

  private static final class BoundedBytes extends ByteArrayOutputStream {
    @Override
    public synchronized void write(int oneByte) {
      checkOutput(count + 1);
      super.write(oneByte);
    }

    @Override
    public synchronized void write(byte[] bytes, int from, int length) {
      checkOutput(count + length);
      super.write(bytes, from, length);
    }
  }

  private static final class BoundedText extends StringWriter {
    @Override
    public void write(int character) {
      checkOutput(getBuffer().length() + 1);
      super.write(character);
    }

    @Override
    public void write(char[] text, int from, int length) {
      checkOutput(getBuffer().length() + length);
      super.write(text, from, length);
    }

    @Override
    public void write(String text) {
      write(text, 0, text.length());
    }

    @Override
    public void write(String text, int from, int length) {
      checkOutput(getBuffer().length() + length);
      super.write(text, from, length);
    }
  }

  /**
   * Throws on every error. Without a listener, the processor prints to standard error and carries
   * on.
   */
  private static final class Strict implements ErrorListener {
    @Override
    public void warning(TransformerException message) {}

    @Override
    public void error(TransformerException error) throws TransformerException {
      throw error;
    }

    @Override
    public void fatalError(TransformerException error) throws TransformerException {
      throw error;
    }
  }
}
