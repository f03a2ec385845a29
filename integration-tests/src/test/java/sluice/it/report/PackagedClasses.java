package sluice.it.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.Closeable;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Method;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * Calls the packaged jar's classes inside the test's JVM, which saves starting one for each call.
 */
final class PackagedClasses implements Closeable {
  private final URLClassLoader loader;

  PackagedClasses() throws IOException {
    URI jar = Path.of(System.getProperty("sluice.jar")).toUri();
    URL[] places = {URI.create("jar:" + jar + "!/isolated/").toURL(), jar.toURL()};
    loader = new URLClassLoader(places, ClassLoader.getPlatformClassLoader());
  }

  /** What a command prints. Fails the test if the command does. */
  String command(String... words) throws Exception {
    StringWriter printed = new StringWriter();
    Object commandLine = call(type("cli.Main"), "commandLine");
    call(commandLine, "setOut", new PrintWriter(printed, true));
    call(commandLine, "setErr", new PrintWriter(printed, true));
    assertThat(call(commandLine, "execute", (Object) words)).as(printed::toString).isEqualTo(0);
    return printed.toString();
  }

  /** A class, by its name after {@code sluice.agent}. */
  Class<?> type(String name) throws ClassNotFoundException {
    return loader.loadClass("sluice.agent." + name);
  }

  /** Calls the only public constructor of a class. */
  Object create(String name, Object... arguments) throws ReflectiveOperationException {
    return type(name).getConstructors()[0].newInstance(arguments);
  }

  /** Calls a method of an object, or a static one of a class. */
  static Object call(Object target, String name, Object... arguments)
      throws ReflectiveOperationException {
    Class<?> type = target instanceof Class<?> given ? given : target.getClass();
    Method method =
        Stream.of(type.getDeclaredMethods())
            .filter(
                each -> each.getName().equals(name) && each.getParameterCount() == arguments.length)
            .findFirst()
            .orElseThrow();
    method.setAccessible(true);
    return method.invoke(target, arguments);
  }

  @Override
  public void close() throws IOException {
    loader.close();
  }
}
