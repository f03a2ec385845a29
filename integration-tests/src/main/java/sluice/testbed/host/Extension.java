package sluice.testbed.host;

import java.util.Map;

/**
 * Further configuration of a test's broker, and further commands for it. The setting {@code
 * extension} names the class, which is in this package and runs in the broker's JVM.
 *
 * @param <B> Classic's {@code BrokerService} or Artemis's {@code ActiveMQServer}
 */
interface Extension<B> {
  /** Called before the broker starts. */
  default void configure(B broker, Map<String, String> settings) throws Exception {}

  /** Carries out what a test passes to {@code Broker.command}, split at its spaces. */
  default long command(B broker, String[] words) throws Exception {
    throw new IllegalArgumentException("unknown command " + words[0]);
  }

  /** Configures the broker with the extension that the settings name, if any. */
  @SuppressWarnings("unchecked") // The test names an extension for its kind of broker.
  static <B> Host.Commands install(B broker, Map<String, String> settings) throws Exception {
    String name = settings.get("extension");
    Extension<B> extension =
        name == null
            ? new Extension<B>() {}
            : Class.forName("sluice.testbed.host." + name)
                .asSubclass(Extension.class)
                .getDeclaredConstructor()
                .newInstance();
    extension.configure(broker, settings);
    return words -> extension.command(broker, words);
  }
}
