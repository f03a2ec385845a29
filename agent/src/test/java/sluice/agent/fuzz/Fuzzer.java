package sluice.agent.fuzz;

import java.nio.file.Path;
import java.util.Locale;
import sluice.agent.classic.adapter.PropertiesTarget;

/** The fuzzers. Each target throws for a finding, and says whether its parser took the input. */
enum Fuzzer {
  POLICY(PolicyTarget.class, PolicyTarget::accepts),
  SELECTOR(SelectorTarget.class, SelectorTarget::accepts),
  LOG(LogTarget.class, LogTarget::accepts),
  CONTROL(ControlTarget.class, ControlTarget::accepts),
  BODY(BodyTarget.class, BodyTarget::accepts),
  IMAGE(ImageTarget.class, ImageTarget::accepts),
  PROPERTIES(PropertiesTarget.class, PropertiesTarget::accepts),
  OPTIONS(OptionsTarget.class, OptionsTarget::accepts);

  interface Target {
    boolean accepts(byte[] input) throws Exception;
  }

  final String key = name().toLowerCase(Locale.ROOT);
  final Class<?> entry;

  @SuppressWarnings("ImmutableEnumChecker") // A static method.
  final Target target;

  Fuzzer(Class<?> entry, Target target) {
    this.entry = entry;
    this.target = target;
  }

  /** Its seeds and past findings. */
  Path seeds() {
    return Path.of("src/test/fuzz", key);
  }

  Path dictionary() {
    return Path.of("src/test/fuzz", key + ".dict");
  }
}
