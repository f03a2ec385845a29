package sluice.agent.artemis.adapter.ingress;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.ChannelOutputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.PackagePrefixes;
import sluice.agent.artemis.adapter.ReleaseTraits;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.host.DetachAction;
import sluice.spi.ingress.PausedReadRate;

/**
 * A Netty handler that slows a producer by pausing reads from its socket. It is first in the
 * connection's pipeline, and while paused it reads only at the rate that {@link PausedReadRate}
 * gives.
 *
 * <p>One read can hold a thousand small messages, and the broker handles them on another thread. So
 * after a pause, what was read is let through in slices, which start at one message and double
 * until the connection is paused again.
 *
 * <p>A client may close its socket while its sends are unread, and the broker discards what it has
 * not handled once it sees a connection end. So the socket is kept from closing by itself, and is
 * closed only when the broker has handled all that came on it.
 */
final class ReadThrottle extends ChannelDuplexHandler implements DetachAction {
  private static final int SMALLEST_SLICE = 32;
  private static final int LARGEST_SLICE = 1 << 20;
  private static final long SLICE_PERIOD_MICROS = 1000;
  private static final long SLICING_NANOS = SECONDS.toNanos(2);
  private static final long KEEP_ALIVE_MILLIS = 200;

  private static final long DRAIN_CHECK_MILLIS = 20;
  private static final long LONGEST_DRAIN_NANOS = SECONDS.toNanos(30);

  private final Channel channel;
  private final RemotingConnection connection;
  private final AtomicInteger pauseCount = new AtomicInteger();
  private volatile int slice = LARGEST_SLICE;
  private volatile long slicingUntilNanos = System.nanoTime();
  private volatile boolean overflows;

  // The rest belongs to the channel's event loop.
  private final UnreadBytes held = new UnreadBytes();
  private @Nullable ChannelHandlerContext context;
  private boolean reading = true;
  private boolean sliceDue;
  private boolean keepAliveScheduled;
  private boolean ended;

  private ReadThrottle(Channel channel, RemotingConnection connection) {
    this.channel = channel;
    this.connection = connection;
  }

  /** Null for a connection without a socket. */
  static @Nullable ReadThrottle of(RemotingConnection connection) {
    Channel channel = BrokerInternals.channelOf(connection);
    if (channel == null) {
      return null;
    }
    ReadThrottle throttle = channel.pipeline().get(ReadThrottle.class);
    return throttle != null ? throttle : install(channel, connection);
  }

  private static synchronized ReadThrottle install(Channel channel, RemotingConnection connection) {
    ReadThrottle throttle = channel.pipeline().get(ReadThrottle.class);
    if (throttle == null) {
      throttle = new ReadThrottle(channel, connection);
      channel.pipeline().addFirst(throttle);
      AGENT.onDetach(throttle);
    }
    return throttle;
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    this.context = context;
    closeByItself(false);
  }

  @Override
  public boolean handBack() {
    if (!channel.isOpen() || channel.pipeline().context(this) == null) {
      return true;
    }
    channel
        .eventLoop()
        .execute(
            () -> {
              if (held.isEmpty()
                  && reading
                  && !ended
                  && pauseCount.get() == 0
                  && channel.pipeline().context(this) != null) {
                closeByItself(true);
                channel.pipeline().remove(this);
              }
            });
    return false;
  }

  /** Shrinks the slices after a message of this size has exceeded a limit. */
  void narrowTo(long messageBytes) {
    slice =
        (int)
            Math.max(
                SMALLEST_SLICE,
                Math.min(
                    LARGEST_SLICE,
                    slice == LARGEST_SLICE ? messageBytes : Math.max(messageBytes, slice / 4)));
  }

  /** Pauses reading. Each call must be matched by one of {@link #resume}. */
  void pause() {
    pauseCount.incrementAndGet();
  }

  void resume() {
    slicingUntilNanos = System.nanoTime() + SLICING_NANOS;
    if (pauseCount.decrementAndGet() == 0 && channel.isOpen()) {
      channel.eventLoop().execute(this::letThrough);
    }
  }

  /** Whether it has passed bytes on although it is paused, for lack of room to keep them. */
  boolean overflows() {
    return overflows;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object data) {
    if (!(data instanceof ByteBuf)
        || ended
        || (held.isEmpty() && pauseCount.get() == 0 && System.nanoTime() - slicingUntilNanos > 0)) {
      context.fireChannelRead(data);
      return;
    }
    boolean readAhead = !reading;
    int size = ((ByteBuf) data).readableBytes();
    held.add((ByteBuf) data, readAhead);
    reading = false;
    channel.config().setAutoRead(false);
    scheduleKeepAlive();
    if (readAhead && pauseCount.get() > 0 && !isBlockedByBroker()) {
      overflow(context, (int) Math.min(size, held.excess()));
    }
    letThrough();
  }

  /** Passes on that many of the oldest bytes, to make room for those that were just read. */
  private void overflow(ChannelHandlerContext context, int bytes) {
    if (bytes == 0) {
      return;
    }
    overflows = true;
    PausedReadRate.reportOverflow(LOG);
    int left = bytes;
    for (ByteBuf data; left > 0 && (data = held.take(left)) != null; ) {
      left -= data.readableBytes();
      context.fireChannelRead(data);
    }
    context.fireChannelReadComplete();
  }

  /** A decoder asks for more by itself when it lacks a whole frame. */
  @Override
  public void read(ChannelHandlerContext context) {
    if (reading) {
      context.read();
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {
      end(context);
    } else if (event instanceof ChannelOutputShutdownEvent) {
      readToTheEnd(context);
    } else if (!(event instanceof ChannelInputShutdownReadComplete)) {
      context.fireUserEventTriggered(event);
    }
  }

  /** A write to a client that has left fails, but what it sent before can still be read. */
  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
    if (failure instanceof IOException && channel.isOpen()) {
      readToTheEnd(context);
    } else {
      context.fireExceptionCaught(failure);
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    passOnAll(context);
    context.fireChannelInactive();
  }

  private void closeByItself(boolean closes) {
    channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, !closes);
    channel.config().setOption(ChannelOption.AUTO_CLOSE, closes);
  }

  private void readToTheEnd(ChannelHandlerContext context) {
    if (!ended) {
      end(context);
      channel.config().setAutoRead(true);
      context.read();
    }
  }

  /** The client has left. What it sent goes through at once, and is charged afterwards. */
  private void end(ChannelHandlerContext context) {
    if (!ended) {
      ended = true;
      reading = true;
      passOnAll(context);
      closeWhenHandled(System.nanoTime(), false);
    }
  }

  private void passOnAll(ChannelHandlerContext context) {
    for (ByteBuf data; (data = held.take(Integer.MAX_VALUE)) != null; ) {
      context.fireChannelRead(data);
    }
    context.fireChannelReadComplete();
  }

  /**
   * Closes the socket once the broker has handled all that came on it. It checks twice, since the
   * last command may be on its way between two of the broker's threads.
   */
  private void closeWhenHandled(long sinceNanos, boolean wasHandled) {
    boolean handled =
        (!(channel instanceof DuplexChannel) || ((DuplexChannel) channel).isInputShutdown())
            && PendingCommands.areHandled(connection, channel);
    if ((handled && wasHandled) || System.nanoTime() - sinceNanos > LONGEST_DRAIN_NANOS) {
      Future<?> unused = channel.close();
    } else if (channel.isOpen()) {
      Future<?> unused =
          channel
              .eventLoop()
              .schedule(
                  () -> closeWhenHandled(sinceNanos, handled), DRAIN_CHECK_MILLIS, MILLISECONDS);
    }
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    for (ByteBuf data; (data = held.take(Integer.MAX_VALUE)) != null; ) {
      data.release();
    }
  }

  private void letThrough() {
    ChannelHandlerContext next = context;
    if (next == null || sliceDue || pauseCount.get() > 0) {
      return;
    }
    overflows = false;
    int size = slice;
    ByteBuf first = held.take(size);
    if (first != null) {
      slice = Math.min(LARGEST_SLICE, size * 2);
      sliceDue = true;
      Future<?> unused =
          channel
              .eventLoop()
              .schedule(
                  () -> {
                    sliceDue = false;
                    letThrough();
                  },
                  SLICE_PERIOD_MICROS,
                  MICROSECONDS);
      next.fireChannelRead(first);
      next.fireChannelReadComplete();
    }
    if (held.isEmpty() && !reading) {
      reading = true;
      if (!isBlockedByBroker()) {
        channel.config().setAutoRead(true);
        // The broker may have set the flag meanwhile, and only a change of it starts a read.
        next.read();
      }
    }
  }

  /**
   * When memory or the disk is full, the broker too stops reading an OpenWire producer, and resumes
   * by itself.
   */
  private boolean isBlockedByBroker() {
    try {
      return "OPENWIRE".equals(connection.getProtocolName())
          && (ReleaseTraits.NOTES_BLOCKED_READS
              ? Boolean.FALSE.equals(OptionalMembers.read(connection, "autoRead"))
              : BlockedReadHooks.isBlocked(channel));
    } catch (RuntimeException | LinkageError fault) {
      LOG.fault("pausing a connection", fault);
      return false;
    }
  }

  private void scheduleKeepAlive() {
    if (keepAliveScheduled) {
      return;
    }
    keepAliveScheduled = true;
    Future<?> unused =
        channel
            .eventLoop()
            .schedule(
                () -> {
                  keepAliveScheduled = false;
                  if (!reading && channel.isOpen()) {
                    markAlive();
                    if (context != null && mayReadAhead()) {
                      context.read();
                    }
                    scheduleKeepAlive();
                  }
                },
                KEEP_ALIVE_MILLIS,
                MILLISECONDS);
  }

  /**
   * Whether to read although paused. No overflow is passed to a broker that has itself stopped
   * reading, so then reads stop at the buffer's limit.
   */
  private boolean mayReadAhead() {
    return held.isReadDue() && (held.excess() == 0 || !isBlockedByBroker());
  }

  /**
   * Marks the connection as active. The broker takes a connection for dead if nothing arrives on
   * it.
   */
  private void markAlive() {
    try {
      if ("AMQP".equals(connection.getProtocolName())) {
        Object handler =
            RequiredMembers.read(
                connection,
                PackagePrefixes.AMQP + "broker.ActiveMQProtonRemotingConnection#amqpConnection",
                PackagePrefixes.AMQP + "proton.AMQPConnectionContext#handler");
        RequiredMembers.increment(
            RequiredMembers.read(
                handler, PackagePrefixes.AMQP + "proton.handler.ProtonHandler#transport"),
            PackagePrefixes.PROTON + "TransportImpl#_bytesInput");
        RequiredMembers.write(
            RequiredMembers.field(
                handler.getClass(),
                PackagePrefixes.AMQP + "proton.handler.ProtonHandler#dataReceived"),
            handler,
            true);
      } else {
        Field received =
            RequiredMembers.field(
                connection.getClass(),
                PackagePrefixes.ARTEMIS
                    + "spi.core.protocol.AbstractRemotingConnection#dataReceived");
        if (received.getType() == AtomicBoolean.class) {
          // An old release's MQTT connection.
          ((AtomicBoolean) RequiredMembers.read(received, connection)).set(true);
        } else {
          RequiredMembers.write(received, connection, true);
        }
      }
    } catch (RuntimeException | LinkageError fault) {
      LOG.fault("pausing a connection", fault);
    }
  }
}
