package sluice.policy.parser;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.policy.text.Spelling;
import sluice.spi.host.Printable;

/** A YAML mapping with a fixed set of allowed keys. Any other key is an error. */
final class YamlSection {
  private final YamlValue whole;
  private final Map<String, YamlValue> entries;

  /** Checks the mapping against {@code keys}, the allowed keys separated by spaces. */
  YamlSection(YamlValue whole, String keys) {
    this.whole = whole;
    this.entries = whole.entries(Spelling::fold);
    List<String> known = Arrays.asList(keys.split(" ", -1));
    Set<String> folded = known.stream().map(Spelling::fold).collect(Collectors.toSet());
    entries.forEach(
        (key, value) -> {
          if (!folded.contains(key)) {
            throw unknown(value, known);
          }
        });
  }

  @Nullable YamlValue get(String key) {
    return entries.get(Spelling.fold(key));
  }

  boolean has(String key) {
    return get(key) != null;
  }

  /** The value as the reader makes it, or null if the key is absent. */
  <T> @Nullable T read(String key, Function<YamlValue, T> reader) {
    YamlValue value = get(key);
    return value == null ? null : reader.apply(value);
  }

  <T> T readOr(T absent, String key, Function<YamlValue, T> reader) {
    YamlValue value = get(key);
    return value == null ? absent : reader.apply(value);
  }

  /** The value as the parser makes it from its text, or null if the key is absent. */
  <T> @Nullable T parse(String key, Function<String, T> parser) {
    return read(key, value -> value.as(parser));
  }

  <T> T parseOr(T absent, String key, Function<String, T> parser) {
    return readOr(absent, key, value -> value.as(parser));
  }

  /** Reads a mapping whose keys are the author's own names. It is empty if the key is absent. */
  <T> Map<String, T> named(String key, Function<YamlValue, T> reader) {
    Map<String, T> named = new LinkedHashMap<>();
    ifPresent(
        key, all -> all.namedEntries().forEach(entry -> named.put(entry.key, reader.apply(entry))));
    return named;
  }

  /** Visits each entry, with its key as {@link Spelling#fold} gives it. */
  void forEach(BiConsumer<String, YamlValue> action) {
    entries.forEach(action);
  }

  void ifPresent(String key, Consumer<YamlValue> action) {
    YamlValue value = get(key);
    if (value != null) {
      action.accept(value);
    }
  }

  /**
   * Fails with that reason if the key is present. It is for a key that makes no sense beside the
   * others.
   */
  void refuse(String key, String reason) {
    YamlValue value = get(key);
    if (value != null) {
      throw value.error(reason);
    }
  }

  /** As {@link #refuse} for each of several keys, with a reason that follows the key's name. */
  void refuseEach(String keys, String reason) {
    for (String key : keys.split(" ", -1)) {
      refuse(key, "'" + key + "' " + reason);
    }
  }

  YamlValue require(String key) {
    YamlValue value = get(key);
    if (value == null) {
      throw whole.error(Printable.quoted(whole.key) + " needs " + Printable.quoted(key));
    }
    return value;
  }

  private static PolicyException unknown(YamlValue value, List<String> known) {
    String key = value.key;
    String advice;
    if (!value.isEmpty()) {
      advice = Spelling.advice(key, known);
    } else if (key.matches("\\d.*")) {
      advice =
          "inside { } a comma ends the value, so write a number as 1.5 or 1500, and a list in [ ]";
    } else if (key.contains(":")) {
      advice = "put a space after the colon";
    } else {
      advice = Spelling.advice(key, known) + " (a list of values goes in [ ])";
    }
    return value.error("unknown key " + Printable.quoted(key) + "; " + advice);
  }
}
