package sluice.policy.parser;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.policy.match.When;
import sluice.policy.model.ShaperDefinition;
import sluice.spi.host.Printable;
import sluice.spi.message.Operation;

/** Reads the entries of {@code shapers}, and a policy's {@code shape}. */
final class ShapeReader {
  private static final String[] KINDS = {
    "resize", "crop", "xslt", "keep", "drop", "strip", "compress", "jar"
  };
  private static final Pattern SIZE =
      Pattern.compile("(?i)(\\d{1,5}) *[x\u00D7*] *(\\d{1,5})( *px)?");
  private static final int LONGEST_CHAIN = 16;
  private static final int MOST_VERSIONS = 8;
  private static final String ORIGINAL = "original";

  private final Path mainFile;
  private final Function<Path, FileContent> files;
  private final Map<String, ShaperDefinition> defined = new LinkedHashMap<>();

  ShapeReader(Path mainFile, Function<Path, FileContent> files) {
    this.mainFile = mainFile;
    this.files = files;
  }

  void define(YamlValue value) {
    if (value.key.matches("(?s).*[+;].*")) {
      throw value.error("a shaper's name cannot hold + or ;");
    }
    defined.put(value.key, shape(value));
  }

  /**
   * Reads a policy's {@code shape}: one chain of shapers, or those of {@code fit}. {@code when} is
   * the policy's own.
   */
  List<List<ShaperDefinition>> versions(YamlValue value, When when) {
    Set<Operation> named = when.operations();
    if (named.contains(Operation.QUERY)) {
      throw value.error("a browser sees the stored messages; remove 'query' from 'operation'");
    }
    List<List<ShaperDefinition>> versions =
        value.isMapping()
            ? new YamlSection(value, "fit").require("fit").each(this::chain)
            : Collections.singletonList(chain(value));
    if (versions.size() > MOST_VERSIONS) {
      throw value.error("'fit' has at most " + MOST_VERSIONS + " versions");
    }
    if (versions.size() > 1 && !named.stream().allMatch(Operation::isDispatch)) {
      throw value.error("'fit' " + SettingReader.FOR_SUBSCRIBERS);
    }
    if (!when.namesItsDestinations() && !versions.stream().allMatch(List::isEmpty)) {
      throw value.error(
          "'shape' changes messages, so its policy needs a destination, queue or topic that starts with a literal");
    }
    return versions;
  }

  private List<ShaperDefinition> chain(YamlValue value) {
    List<ShaperDefinition> chain = new ArrayList<>();
    for (YamlValue item : value.items()) {
      if (!item.text().equalsIgnoreCase(ORIGINAL) || defined.containsKey(item.text())) {
        chain.add(requireNonNull(defined.get(WhenReader.reference(item, defined.keySet()))));
      }
    }
    if (chain.size() > LONGEST_CHAIN) {
      throw value.error("a chain has at most " + LONGEST_CHAIN + " shapers");
    }
    return chain;
  }

  private ShaperDefinition shape(YamlValue value) {
    YamlSection section =
        new YamlSection(value, String.join(" ", KINDS) + " quality use options entry");
    List<String> given =
        Stream.of(KINDS).filter(key -> section.has(key)).collect(Collectors.toList());
    if (given.size() > 1) {
      throw value.error(
          "a shaper has '"
              + given.get(0)
              + "' or '"
              + given.get(1)
              + "', not both; define two, and list both in 'shape'");
    }
    if (given.isEmpty() && !section.has("quality")) {
      throw value.error(
          Printable.quoted(value.key) + " needs one of quality, " + String.join(", ", KINDS));
    }
    String kind = given.isEmpty() ? "quality" : given.get(0);
    if (!kind.matches("resize|crop|quality")) {
      section.refuse("quality", "'quality' is for images");
    }
    if (!kind.equals("jar")) {
      section.refuse("use", "'use' goes with 'jar'");
      section.refuse("options", "'options' go with 'jar'");
    }
    ShaperDefinition.CommonSettings common =
        new ShaperDefinition.CommonSettings(
            value.key, value.sourceLocation(), section.read("entry", YamlValue::text));
    YamlValue setting = section.require(kind);
    switch (kind) {
      case "xslt":
        return new ShaperDefinition.Xslt(common, stylesheet(setting));
      case "keep":
      case "drop":
        return new ShaperDefinition.Filter(common, kind.equals("keep"), names(setting));
      case "strip":
        return new ShaperDefinition.Stripping(common, strippedProperties(setting));
      case "compress":
        section.refuse("entry", "'compress' packs the whole body");
        boolean everything = setting.text().equalsIgnoreCase("all");
        if (!everything && !SettingReader.flag(setting)) {
          throw setting.error(
              "write 'compress: true'; to leave messages alone, write 'shape: original'");
        }
        return new ShaperDefinition.Compression(common, everything);
      case "jar":
        Map<String, String> options = section.named("options", YamlValue::longText);
        return new ShaperDefinition.Custom(
            common, setting.as(mainFile::resolveSibling), section.require("use").text(), options);
      default:
        int[] size = kind.equals("quality") ? new int[2] : setting.as(ShapeReader::size);
        return new ShaperDefinition.Image(
            common,
            size[0],
            size[1],
            kind.equals("crop"),
            section.parseOr(0.0, "quality", ShapeReader::quality));
    }
  }

  private String stylesheet(YamlValue value) {
    Path path = value.as(mainFile::resolveSibling);
    FileContent content = files.apply(path);
    if (content.failure() != null) {
      throw value.error("cannot read " + path + ": " + content.failure());
    }
    value.charge(content);
    String text = content.text();
    if (text.indexOf('\uFFFD') >= 0) {
      throw value.error(path + " is not valid UTF-8; save it as UTF-8");
    }
    return text;
  }

  private static List<String> strippedProperties(YamlValue value) {
    if (value.isMapping()) {
      return names(new YamlSection(value, "properties").require("properties"));
    }
    if (value.items().size() != 1 || !value.items().get(0).text().equalsIgnoreCase("body")) {
      throw value.error("write 'strip: body' or 'strip: {properties: [a, b]}'");
    }
    return Collections.emptyList();
  }

  private static List<String> names(YamlValue value) {
    return value.each(item -> item.as(ShapeReader::name));
  }

  private static String name(String text) {
    if (text.contains(",")) {
      throw new IllegalArgumentException("several names go in a list, as in [a, b]");
    }
    if (text.matches("(?s)\\$\\..*|.*(\\*|\\[\\d*\\]).*")) {
      throw new IllegalArgumentException(
          "write plain names with dots between, as in position.lat; arrays need no index");
    }
    return text;
  }

  private static int[] size(String text) {
    Matcher size = SIZE.matcher(text);
    if (!size.matches()) {
      throw new IllegalArgumentException("write width and height in pixels, as in 480x360");
    }
    return new int[] {
      UnitParser.wholeNumber(size.group(1), 1, 65_500),
      UnitParser.wholeNumber(size.group(2), 1, 65_500)
    };
  }

  private static double quality(String text) {
    double quality = text.endsWith("%") ? UnitParser.fraction(text) : UnitParser.number(text);
    if (quality <= 0 || quality > 1) {
      throw new IllegalArgumentException("write a number above 0 and up to 1, as in 0.6 or 60%");
    }
    return quality;
  }
}
