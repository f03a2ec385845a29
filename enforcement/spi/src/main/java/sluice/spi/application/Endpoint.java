package sluice.spi.application;

import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;

/** One producer, consumer or browser of an application. */
public interface Endpoint {
  /** Stands for a destination that is not known. */
  Address NO_ADDRESS = Address.of(Address.Kind.EITHER, "");

  /** The provider's own session, under any wrappers, if that is known. */
  @Nullable Object session();

  /** The provider's own connection, under any wrappers, if that is known. */
  @Nullable Object connection();

  /** The destination that a consumer was made for, if that is known. */
  @Nullable Address source();

  /** Whether a send through it does no more than one on another session of its connection would. */
  boolean isPlain();

  /** Notes that a send on the sender's own thread has worked. */
  void sent(Address address);
}
