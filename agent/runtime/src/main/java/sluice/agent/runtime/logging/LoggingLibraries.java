package sluice.agent.runtime.logging;

import java.io.PrintStream;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Enumeration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Finds the logging library that the host has set up, and calls it by reflection. JBoss Logging and
 * Commons Logging only pass lines on to one of these, so they need no code here.
 */
final class LoggingLibraries {
  /** The value of {@code LoggerFactory.INITIALIZATION_STATE} once SLF4J has found its provider. */
  private static final int SLF4J_IS_BOUND = 3;

  private LoggingLibraries() {}

  /** The library that is set up; null if there is none. */
  static HostLogger.@Nullable Factory find(LoadedClasses loaded)
      throws ReflectiveOperationException {
    // This class is loaded as the log manager starts. Until then the host may still name its own.
    boolean hasJavaLogging = loaded.find("java.util.logging.LogManager$RootLogger") != null;
    if (hasJavaLogging && isApplicationServer() && JavaLogging.hasHandlers()) {
      return JavaLogging::new;
    }
    HostLogger.Factory found = slf4j(loaded);
    found = found != null ? found : log4j2(loaded);
    found = found != null ? found : log4j1(loaded);
    return found == null && hasJavaLogging && JavaLogging.isConfigured() ? JavaLogging::new : found;
  }

  /** A server has its own log manager, and takes over standard error once that is set up. */
  private static boolean isApplicationServer() {
    return System.getProperty("java.util.logging.manager") != null
        && System.err.getClass() != PrintStream.class;
  }

  private static HostLogger.@Nullable Factory slf4j(LoadedClasses loaded)
      throws ReflectiveOperationException {
    Class<?> facade = loaded.find("org.slf4j.LoggerFactory");
    if (facade == null || !isBound(facade)) {
      return null;
    }
    // These providers drop every line, or pass it to a library that can itself tell if it is set
    // up.
    String provider = facade.getMethod("getILoggerFactory").invoke(null).getClass().getName();
    if (provider.matches(".*(NOP|Substitute|Log4j|Reload4j|JDK14)LoggerFactory")) {
      return null;
    }
    Method getLogger = facade.getMethod("getLogger", String.class);
    HostLogger.Factory loggers =
        name ->
            new ByLevelName(getLogger.getReturnType(), getLogger.invoke(null, name), String.class);
    // Without a file the simple logger writes to standard error too, and could only lose lines.
    return provider.endsWith("SimpleLoggerFactory")
            && System.getProperty("org.slf4j.simpleLogger.logFile") == null
            && !loggers.named(HostLog.NAME).isEnabled(Severity.INFO)
        ? null
        : loggers;
  }

  private static boolean isBound(Class<?> facade) throws IllegalAccessException {
    try {
      Field state = facade.getDeclaredField("INITIALIZATION_STATE");
      state.setAccessible(true);
      return state.getInt(null) == SLF4J_IS_BOUND;
    } catch (NoSuchFieldException | RuntimeException hidden) {
      // In a named module, or a facade of another make. The host has at least asked for it.
      return true;
    }
  }

  /**
   * Log4j 2 keeps a context for each class loader, and would make a new one for Sluice's. So the
   * host's is named, even where SLF4J leads to the same library.
   */
  private static HostLogger.@Nullable Factory log4j2(LoadedClasses loaded)
      throws ReflectiveOperationException {
    Class<?> core = loaded.find("org.apache.logging.log4j.core.LoggerContext");
    if (core == null) {
      return null;
    }
    Class<?> manager =
        Class.forName("org.apache.logging.log4j.LogManager", false, core.getClassLoader());
    for (ClassLoader loader : loaded.loaders) {
      if (hasContext(manager, loader)) {
        Method getContext = manager.getMethod("getContext", ClassLoader.class, boolean.class);
        Object context = getContext.invoke(null, loader, false);
        Method getLogger = getContext.getReturnType().getMethod("getLogger", String.class);
        return name ->
            new ByLevelName(
                getLogger.getReturnType(), getLogger.invoke(context, name), String.class);
      }
    }
    return null;
  }

  private static boolean hasContext(Class<?> manager, ClassLoader loader)
      throws ReflectiveOperationException {
    Method getFactory = manager.getMethod("getFactory");
    try {
      return (Boolean)
          getFactory
              .getReturnType()
              .getMethod("hasContext", String.class, ClassLoader.class, boolean.class)
              .invoke(getFactory.invoke(null), manager.getName(), loader, false);
    } catch (NoSuchMethodException tooOldToTell) {
      return true;
    }
  }

  private static HostLogger.@Nullable Factory log4j1(LoadedClasses loaded)
      throws ReflectiveOperationException {
    Class<?> hierarchy = loaded.find("org.apache.log4j.Hierarchy");
    if (hierarchy == null) {
      return null;
    }
    Class<?> type = Class.forName("org.apache.log4j.Logger", false, hierarchy.getClassLoader());
    Method getLogger = type.getMethod("getLogger", String.class);
    Method appenders = type.getMethod("getAllAppenders");
    for (Object logger :
        Arrays.asList(
            type.getMethod("getRootLogger").invoke(null), getLogger.invoke(null, HostLog.NAME))) {
      if (((Enumeration<?>) appenders.invoke(logger)).hasMoreElements()) {
        return name -> new Log4j1Logger(type, getLogger.invoke(null, name));
      }
    }
    return null;
  }

  /** A logger with methods such as {@code warn} and {@code isWarnEnabled}. */
  private static class ByLevelName implements HostLogger {
    final Class<?> type;
    final Object logger;
    private final Class<?> messageType;

    ByLevelName(Class<?> type, Object logger, Class<?> messageType) {
      this.type = type;
      this.logger = logger;
      this.messageType = messageType;
    }

    @Override
    public boolean isEnabled(Severity severity) throws ReflectiveOperationException {
      String level = severity.name().charAt(0) + methodFor(severity).substring(1);
      return (Boolean) type.getMethod("is" + level + "Enabled").invoke(logger);
    }

    @Override
    public void log(Severity severity, String line) throws ReflectiveOperationException {
      type.getMethod(methodFor(severity), messageType).invoke(logger, line);
    }

    private static String methodFor(Severity severity) {
      return severity.name().toLowerCase(Locale.ROOT);
    }
  }

  private static final class Log4j1Logger extends ByLevelName {
    Log4j1Logger(Class<?> type, Object logger) {
      super(type, logger, Object.class);
    }

    @Override
    public boolean isEnabled(Severity severity) throws ReflectiveOperationException {
      Class<?> levels = type.getMethod("getEffectiveLevel").getReturnType();
      return (Boolean)
          type.getMethod("isEnabledFor", levels.getSuperclass())
              .invoke(logger, levels.getField(severity.name()).get(null));
    }
  }
}
