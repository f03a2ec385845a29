package sluice.policy.model;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An entry of {@code shapers}: a named way to make a message smaller, such as resizing an image.
 * Each kind is a subclass. Immutable.
 */
public abstract class ShaperDefinition {
  public final String name;
  public final SourceLocation location;

  /** The entry of a map message that it acts on; null for the body. */
  public final @Nullable String entry;

  private ShaperDefinition(CommonSettings common) {
    this.name = common.name;
    this.location = common.location;
    this.entry = common.entry;
  }

  /** The settings that every kind of shaper has. */
  public static final class CommonSettings {
    private final String name;
    private final SourceLocation location;
    private final @Nullable String entry;

    public CommonSettings(String name, SourceLocation location, @Nullable String entry) {
      this.name = name;
      this.location = location;
      this.entry = entry;
    }
  }

  /** An image shaper: {@code resize}, {@code crop} and {@code quality}. What is not given is 0. */
  public static final class Image extends ShaperDefinition {
    public final int width;
    public final int height;
    public final boolean crops;
    public final double quality;

    public Image(CommonSettings common, int width, int height, boolean crops, double quality) {
      super(common);
      this.width = width;
      this.height = height;
      this.crops = crops;
      this.quality = quality;
    }
  }

  /** An {@code xslt} shaper, with the stylesheet's text. */
  public static final class Xslt extends ShaperDefinition {
    public final String stylesheet;

    public Xslt(CommonSettings common, String stylesheet) {
      super(common);
      this.stylesheet = stylesheet;
    }
  }

  /** A shaper that filters the fields of a body: {@code keep} or {@code drop}. */
  public static final class Filter extends ShaperDefinition {
    public final boolean keeps;
    public final List<String> paths;

    public Filter(CommonSettings common, boolean keeps, List<String> paths) {
      super(common);
      this.keeps = keeps;
      this.paths = paths;
    }
  }

  /** A {@code strip} shaper. It removes these properties, or the body if there are none. */
  public static final class Stripping extends ShaperDefinition {
    public final List<String> properties;

    public Stripping(CommonSettings common, List<String> properties) {
      super(common);
      this.properties = properties;
    }
  }

  /** A {@code compress} shaper. */
  public static final class Compression extends ShaperDefinition {
    /** Whether bytes messages for OpenWire clients are included. */
    public final boolean all;

    public Compression(CommonSettings common, boolean all) {
      super(common);
      this.all = all;
    }
  }

  /** A user's own shaper: {@code jar}, {@code use} and {@code options}. */
  public static final class Custom extends ShaperDefinition {
    public final Path jar;
    public final String use;
    public final Map<String, String> options;

    public Custom(CommonSettings common, Path jar, String use, Map<String, String> options) {
      super(common);
      this.jar = jar;
      this.use = use;
      this.options = options;
    }
  }
}
