package sluice.shaping.text;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.xml.sax.Attributes;
import org.xml.sax.InputSource;
import org.xml.sax.XMLReader;
import org.xml.sax.helpers.DefaultHandler;

/**
 * Lists the first values of a JSON or XML document, each under the path at which {@link
 * FieldFinder} would find it. A document that is damaged or cut short gives what came before that.
 */
public final class FieldLister {
  private static final int MOST_FIELDS = 32;

  private final Map<List<String>, Object> values = new LinkedHashMap<>();
  private final List<String> path = new ArrayList<>();

  private FieldLister() {}

  /**
   * Lists the strings, numbers and booleans that are in no array.
   *
   * @param charset null to go by the content
   */
  public static Map<List<String>, Object> inJson(byte[] document, @Nullable Charset charset) {
    FieldLister lister = new FieldLister();
    try (JsonParser parser =
        charset == null
            ? FieldFinder.JSON.createParser(document)
            : FieldFinder.JSON.createParser(
                FieldFinder.textOf(new ByteArrayInputStream(document), charset))) {
      if (parser.nextToken() == JsonToken.START_OBJECT) {
        lister.readObject(parser);
      }
    } catch (IOException notJsonFromHere) {
      // What was read so far stands.
    }
    return lister.values;
  }

  /** Lists the attributes, and the texts of elements that have no element inside. */
  public static Map<List<String>, Object> inXml(byte[] document, @Nullable Charset charset) {
    FieldLister lister = new FieldLister();
    try {
      ByteArrayInputStream bytes = new ByteArrayInputStream(document);
      InputSource input =
          charset == null
              ? new InputSource(bytes)
              : new InputSource(FieldFinder.textOf(bytes, charset));
      XMLReader reader = SecureXmlParser.source(input).getXMLReader();
      reader.setContentHandler(lister.new XmlReading());
      reader.parse(input);
    } catch (Exception notXmlFromHere) {
      // What was read so far stands.
    }
    return lister.values;
  }

  private void readObject(JsonParser parser) throws IOException {
    while (values.size() < MOST_FIELDS && parser.nextToken() == JsonToken.FIELD_NAME) {
      path.add(parser.currentName());
      JsonToken token = parser.nextToken();
      if (token == JsonToken.START_OBJECT) {
        readObject(parser);
      } else if (token == JsonToken.VALUE_STRING) {
        add(parser.getText());
      } else if (token.isNumeric()) {
        add(parser.getNumberValue());
      } else if (token.isBoolean()) {
        add(parser.getBooleanValue());
      } else {
        parser.skipChildren();
      }
      leave();
    }
  }

  private void add(Object value) {
    if (values.size() < MOST_FIELDS) {
      values.putIfAbsent(new ArrayList<>(path), value);
    }
  }

  private void leave() {
    path.remove(path.size() - 1);
  }

  private final class XmlReading extends DefaultHandler {
    private final StringBuilder text = new StringBuilder();
    private boolean isInnermost;

    @Override
    public void startElement(String uri, String name, String qualified, Attributes attributes) {
      path.add(name);
      for (int i = 0; i < attributes.getLength(); i++) {
        path.add("@" + attributes.getLocalName(i));
        add(attributes.getValue(i));
        leave();
      }
      text.setLength(0);
      isInnermost = true;
    }

    @Override
    public void characters(char[] characters, int start, int length) {
      text.append(characters, start, length);
    }

    @Override
    public void endElement(String uri, String name, String qualified) {
      if (isInnermost) {
        add(text.toString().trim());
      }
      isInnermost = false;
      leave();
    }
  }
}
