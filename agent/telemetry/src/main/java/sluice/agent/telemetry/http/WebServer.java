package sluice.agent.telemetry.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.AbstractMap;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import sluice.enforcement.thread.DaemonThreads;

/**
 * A small HTTP server that answers GET and HEAD with text. It has a few threads, and a deadline
 * keeps any client from holding one.
 */
public final class WebServer {
  private static final int THREADS = 4;
  private static final long PATIENCE_SECONDS = 10;

  /** Makes the text at one path. */
  public interface Content {
    String make() throws IOException;
  }

  private final HttpServer server;
  private final Consumer<Throwable> onFault;
  private final Map<String, Map.Entry<String, Content>> paths = new ConcurrentHashMap<>();
  private final ThreadPoolExecutor workers =
      new ThreadPoolExecutor(
          THREADS,
          THREADS,
          5,
          SECONDS,
          new ArrayBlockingQueue<>(64),
          work -> DaemonThreads.create("http", work));
  private final ScheduledThreadPoolExecutor deadlines =
      new ScheduledThreadPoolExecutor(1, work -> DaemonThreads.create("http-deadline", work));

  /**
   * Binds the address. Call it on a daemon thread, so that the JDK's own threads become daemons
   * too.
   */
  public WebServer(InetSocketAddress address, Consumer<Throwable> onFault) throws IOException {
    // The JDK's server leaves a socket open when it cannot bind.
    try (ServerSocket probe = new ServerSocket()) {
      probe.bind(address);
    }
    this.onFault = onFault;
    server = HttpServer.create(address, 0);
  }

  public WebServer serve(String path, String type, Content content) {
    paths.put(path, new AbstractMap.SimpleImmutableEntry<>(type, content));
    return this;
  }

  public void start() {
    workers.allowCoreThreadTimeOut(true);
    deadlines.setRemoveOnCancelPolicy(true);
    deadlines.setKeepAliveTime(5, SECONDS);
    deadlines.allowCoreThreadTimeOut(true);
    server.setExecutor(work -> workers.execute(() -> runWithDeadline(work)));
    server.createContext("/", this::answer);
    server.start();
  }

  public void stop() {
    server.stop(0);
    workers.shutdownNow();
    deadlines.shutdownNow();
  }

  /** The interrupt closes the connection of a client that neither sends nor reads. */
  private void runWithDeadline(Runnable exchange) {
    FutureTask<?> task = new FutureTask<>(exchange, null);
    Future<?> deadline = deadlines.schedule(() -> task.cancel(true), PATIENCE_SECONDS, SECONDS);
    task.run();
    deadline.cancel(false);
  }

  private void answer(HttpExchange exchange) throws IOException {
    Map.Entry<String, Content> found = paths.get(exchange.getRequestURI().getPath());
    if (!exchange.getRequestMethod().matches("GET|HEAD")) {
      exchange.getResponseHeaders().set("Allow", "GET, HEAD");
      send(exchange, 405, "text/plain", "read-only\n");
    } else if (found == null) {
      send(exchange, 404, "text/plain", "not found\n");
    } else {
      String text;
      try {
        text = found.getValue().make();
      } catch (IOException | RuntimeException | LinkageError fault) {
        onFault.accept(fault);
        send(exchange, 500, "text/plain", "fault; see the JVM's standard error\n");
        return;
      }
      send(exchange, 200, found.getKey(), text);
    }
  }

  private static void send(HttpExchange exchange, int status, String type, String text)
      throws IOException {
    byte[] body = text.getBytes(UTF_8);
    boolean headOnly = exchange.getRequestMethod().equals("HEAD");
    exchange.getResponseHeaders().set("Content-Type", type);
    exchange.getResponseHeaders().set("Cache-Control", "no-store");
    exchange.getResponseHeaders().set("X-Content-Type-Options", "nosniff");
    exchange.sendResponseHeaders(status, headOnly ? -1 : body.length);
    if (!headOnly) {
      exchange.getResponseBody().write(body);
    }
    exchange.close();
  }
}
