package sluice.shaping.spi;

import java.util.Map;

/** Creates a custom shaper. A user's jar provides it through {@link java.util.ServiceLoader}. */
public interface ShaperFactory {
  /** The name by which a policy file's {@code use} setting selects this factory. */
  String name();

  /**
   * Creates the shaper. Called each time that the policy file is loaded or checked.
   *
   * @throws Exception if the options are wrong; the file is then refused with its message
   */
  Shaper create(Map<String, String> options) throws Exception;

  /**
   * Whether its shapers remove content that must never arrive, rather than merely save bytes. If
   * so, a message that they cannot shape is never sent as it was: a broker sends it without its
   * body and properties, and an application's send fails.
   */
  default boolean removesContent() {
    return false;
  }
}
