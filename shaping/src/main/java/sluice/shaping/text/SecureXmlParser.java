package sluice.shaping.text;

import javax.xml.XMLConstants;
import javax.xml.parsers.SAXParserFactory;
import javax.xml.transform.sax.SAXSource;
import org.xml.sax.InputSource;
import org.xml.sax.XMLReader;
import org.xml.sax.helpers.DefaultHandler;

/**
 * The JDK's own XML parser, set up for untrusted input. It refuses any DOCTYPE, and so every entity
 * that could read an external resource or expand without bound.
 */
final class SecureXmlParser {
  private static final int DEEPEST = 100;

  private SecureXmlParser() {}

  static SAXSource source(InputSource input) throws Exception {
    SAXParserFactory factory =
        jdkFactory(
            SAXParserFactory.class, "com.sun.org.apache.xerces.internal.jaxp.SAXParserFactoryImpl");
    factory.setNamespaceAware(true);
    factory.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
    factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
    XMLReader reader = factory.newSAXParser().getXMLReader();
    reader.setProperty(
        "http://www.oracle.com/xml/jaxp/properties/maxElementDepth", String.valueOf(DEEPEST));
    reader.setErrorHandler(new DefaultHandler()); // The default one prints.
    return new SAXSource(reader, input);
  }

  /**
   * Creates the JDK's factory by class name, since the host may have put another implementation in
   * the default's place.
   */
  static <T> T jdkFactory(Class<T> api, String implementation) throws ReflectiveOperationException {
    return api.cast(
        api.getMethod("newInstance", String.class, ClassLoader.class)
            .invoke(null, implementation, ClassLoader.getSystemClassLoader().getParent()));
  }
}
