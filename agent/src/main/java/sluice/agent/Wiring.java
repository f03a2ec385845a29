package sluice.agent;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.util.Arrays;
import sluice.agent.artemis.ArtemisProvider;
import sluice.agent.bootstrap.AgentOptions;
import sluice.agent.classic.ClassicProvider;
import sluice.agent.runtime.Sluice;
import sluice.agent.weave.Weaving;

/** Puts the agent together. The one place that knows every provider. */
public final class Wiring {
  private Wiring() {}

  /** Called by the bootstrap package, by name. */
  public static ClassFileTransformer transformer(
      Instrumentation instrumentation, AgentOptions options) {
    Sluice.configure(options);
    return new Weaving(
        instrumentation, Arrays.asList(new ClassicProvider(), new ArtemisProvider()));
  }
}
