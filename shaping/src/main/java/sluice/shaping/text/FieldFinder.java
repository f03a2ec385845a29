package sluice.shaping.text;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.xml.sax.Attributes;
import org.xml.sax.InputSource;
import org.xml.sax.SAXException;
import org.xml.sax.XMLReader;
import org.xml.sax.helpers.DefaultHandler;

/** Finds one value in a JSON or XML document, and reads no further than that. */
public final class FieldFinder {
  private static final int DEEPEST = 100;
  private static final int LONGEST_VALUE = 4000;

  /** Keys are not pooled, since a sender chooses them. */
  static final JsonFactory JSON =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .recyclerPool(JsonRecyclerPools.newBoundedPool(4))
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(DEEPEST).build())
          .build();

  private FieldFinder() {}

  /**
   * Returns a String, Number or Boolean; null if there is none at that path.
   *
   * @param charset null to go by the content
   * @param steps keys and array indexes
   */
  public static @Nullable Object inJson(
      InputStream bytes, @Nullable Charset charset, List<String> steps) throws IOException {
    try (JsonParser parser =
        charset == null ? JSON.createParser(bytes) : JSON.createParser(textOf(bytes, charset))) {
      parser.nextToken();
      for (String step : steps) {
        if (!enter(parser, step)) {
          return null;
        }
      }
      JsonToken token = parser.currentToken();
      if (token == JsonToken.VALUE_STRING) {
        return parser.getTextLength() > LONGEST_VALUE ? null : parser.getText();
      }
      if (token != null && token.isNumeric()) {
        return parser.getNumberValue();
      }
      return (token != null && token.isBoolean())
          ? Boolean.valueOf(parser.getBooleanValue())
          : null;
    }
  }

  /**
   * Returns the first such element's text, trimmed, or attribute's value; null if there is none.
   *
   * @param steps local names from the root; the last may be an attribute's, after {@code @}
   */
  public static @Nullable String inXml(
      InputStream bytes, @Nullable Charset charset, List<String> steps) throws Exception {
    InputSource input =
        charset == null ? new InputSource(bytes) : new InputSource(textOf(bytes, charset));
    XMLReader reader = SecureXmlParser.source(input).getXMLReader();
    XmlSearch search = new XmlSearch(steps);
    reader.setContentHandler(search);
    try {
      reader.parse(input);
    } catch (SAXException stopped) {
      if (search.found == null) {
        throw stopped;
      }
    }
    return search.found == null || search.found.length() > LONGEST_VALUE ? null : search.found;
  }

  /** A text without the byte order mark that it has kept from a file. */
  static Reader textOf(InputStream bytes, Charset charset) throws IOException {
    PushbackReader text = new PushbackReader(SmallReaders.of(bytes, charset));
    int first = text.read();
    if (first >= 0 && first != '\uFEFF') {
      text.unread(first);
    }
    return text;
  }

  /** Moves from an object or array to its value with that key or index. */
  private static boolean enter(JsonParser parser, String step) throws IOException {
    boolean isObject = parser.currentToken() == JsonToken.START_OBJECT;
    if (!isObject && parser.currentToken() != JsonToken.START_ARRAY) {
      return false;
    }
    for (int index = 0; ; index++) {
      JsonToken token = parser.nextToken();
      if (token == null || token.isStructEnd()) {
        return false;
      }
      String name = isObject ? parser.currentName() : Integer.toString(index);
      if (isObject) {
        parser.nextToken();
      }
      if (name.equals(step)) {
        return true;
      }
      parser.skipChildren();
    }
  }

  private static final class XmlSearch extends DefaultHandler {
    private final List<String> elements;
    private final @Nullable String attribute;
    private final StringBuilder text = new StringBuilder();
    private int depth;

    /** How many of the open elements, from the root, are those of the path. */
    private int matched;

    @Nullable String found;

    XmlSearch(List<String> steps) {
      String last = steps.get(steps.size() - 1);
      attribute = last.startsWith("@") ? last.substring(1) : null;
      elements = attribute == null ? steps : steps.subList(0, steps.size() - 1);
    }

    @Override
    public void startElement(String uri, String name, String qualified, Attributes attributes)
        throws SAXException {
      if (matched != depth++ || matched == elements.size() || !name.equals(elements.get(matched))) {
        return;
      }
      matched++;
      for (int i = 0; matched == elements.size() && i < attributes.getLength(); i++) {
        if (attributes.getLocalName(i).equals(attribute)) {
          stopWith(attributes.getValue(i));
        }
      }
    }

    @Override
    public void characters(char[] characters, int start, int length) {
      if (attribute == null && matched == elements.size()) {
        text.append(characters, start, length);
      }
    }

    @Override
    public void endElement(String uri, String name, String qualified) throws SAXException {
      if (matched == depth--) {
        if (attribute == null && matched == elements.size()) {
          stopWith(text.toString().trim());
        }
        matched--;
      }
    }

    /** An exception is the only way to stop a SAX parser. */
    private void stopWith(String value) throws SAXException {
      found = value;
      throw new SAXException();
    }
  }
}
