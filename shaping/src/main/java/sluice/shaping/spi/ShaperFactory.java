package sluice.shaping.spi;

import java.util.Map;

/** What a user's jar offers through {@link java.util.ServiceLoader}. */
public interface ShaperFactory {
  /** What a policy file's {@code use} calls it. */
  String name();

  /**
   * Called each time that the policy file is loaded or checked.
   *
   * @throws Exception if the options are wrong; the file is then refused with its message
   */
  Shaper create(Map<String, String> options) throws Exception;
}
