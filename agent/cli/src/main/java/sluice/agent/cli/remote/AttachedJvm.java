package sluice.agent.cli.remote;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import net.bytebuddy.agent.ByteBuddyAgent;

/**
 * A connection to another JVM through the Attach API. The messages of its exceptions are written
 * for the user.
 */
public final class AttachedJvm implements Closeable {
  private static final int ATTEMPTS = 5;

  private final Class<?> api;
  private final Object jvm;

  public AttachedJvm(long pid) throws IOException {
    ByteBuddyAgent.AttachmentProvider.Accessor access =
        ByteBuddyAgent.AttachmentProvider.DEFAULT.attempt();
    if (!access.isAvailable()) {
      throw new IOException("this Java has no Attach API; run the command with a JDK");
    }
    api = access.getVirtualMachineType();
    Processes.HERE.requireJvm(pid, this::listedJvms);
    jvm = call(() -> api.getMethod("attach", String.class).invoke(null, String.valueOf(pid)));
  }

  public Properties properties() throws IOException {
    return readProperties(() -> api.getMethod("getSystemProperties").invoke(jvm));
  }

  /**
   * The other JVM fails to list its properties if one is removed meanwhile, as Sluice's answers
   * are. It is then asked again.
   */
  static Properties readProperties(Call listing) throws IOException {
    for (int attempt = 1; ; attempt++) {
      try {
        return (Properties) call(listing);
      } catch (IOException failure) {
        if (attempt == ATTEMPTS || !failure.toString().contains("NullPointerException")) {
          throw failure;
        }
      }
    }
  }

  /** Loads this jar there, or hands the arguments to the Sluice that is there already. */
  public void loadAgent(String arguments) throws IOException {
    try {
      call(
          () ->
              api.getMethod("loadAgent", String.class, String.class)
                  .invoke(jvm, jar().getPath(), arguments));
    } catch (IOException e) {
      // Java 8 words success as "0" and later ones as "return code: 0"; each takes the other's for
      // an error.
      if (e.getCause() == null || !String.valueOf(e.getCause().getMessage()).matches(".*\\b0")) {
        throw e;
      }
    }
  }

  @Override
  public void close() throws IOException {
    call(() -> api.getMethod("detach").invoke(jvm));
  }

  /** The process ids of the JVMs that the Attach API knows of. It sends them no signal. */
  private List<String> listedJvms() throws IOException {
    List<String> ids = new ArrayList<>();
    for (Object descriptor : (List<?>) call(() -> api.getMethod("list").invoke(null))) {
      Class<?> declared = descriptor.getClass();
      ids.add((String) call(() -> publicTypeOf(declared).getMethod("id").invoke(descriptor)));
    }
    return ids;
  }

  /** The API's own class, which its providers extend with classes that are not exported. */
  private static Class<?> publicTypeOf(Class<?> type) {
    Class<?> parent = requireNonNull(type.getSuperclass());
    return parent == Object.class ? type : publicTypeOf(parent);
  }

  private static File jar() throws URISyntaxException {
    return new File(AttachedJvm.class.getProtectionDomain().getCodeSource().getLocation().toURI());
  }

  private static Object call(Call call) throws IOException {
    try {
      return call.make();
    } catch (InvocationTargetException e) {
      throw new IOException(
          "cannot reach that JVM: "
              + requireNonNull(e.getCause()).getMessage()
              + ". Run this as its user; it must allow dynamic agents and be able to read this jar",
          e.getCause());
    } catch (ReflectiveOperationException | URISyntaxException e) {
      throw new IOException(e.toString(), e);
    }
  }

  interface Call {
    Object make() throws ReflectiveOperationException, URISyntaxException;
  }
}
