package sluice.testbed.fault;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import org.jspecify.annotations.Nullable;

/** A second agent that renames a private method, so that a loaded class differs from its file. */
public final class RenamingAgent implements ClassFileTransformer {
  private final String type;
  private final String method;

  private RenamingAgent(String type, String method) {
    this.type = type;
    this.method = method;
  }

  /** Takes {@code SimpleClassName.method}. */
  public static void premain(String argument, Instrumentation instrumentation) {
    String[] names = argument.split("\\.", -1);
    instrumentation.addTransformer(new RenamingAgent("/".concat(names[0]), names[1]));
  }

  @Override
  public byte @Nullable [] transform(
      @Nullable ClassLoader loader,
      @Nullable String name,
      @Nullable Class<?> redefined,
      @Nullable ProtectionDomain domain,
      byte[] bytes) {
    if (name == null || !name.endsWith(type)) {
      return null;
    }
    return new String(bytes, ISO_8859_1)
        .replace(method, "x".concat(method.substring(1)))
        .getBytes(ISO_8859_1);
  }
}
