package sluice.agent.jms.adapter;

import javax.jms.CompletionListener;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageProducer;
import javax.jms.Queue;
import javax.jms.QueueSender;
import javax.jms.Topic;
import javax.jms.TopicPublisher;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.instrument.JmsMethod;

/**
 * The arguments of one send on a {@code MessageProducer}, in any of its overloads, with which the
 * call can be made again.
 */
final class SendCall {
  final JmsMethod method;
  final MessageProducer producer;
  final @Nullable Destination destination;
  final @Nullable Message message;
  final int mode;
  final int priority;
  final long timeToLive;
  final @Nullable Object listener;

  SendCall(
      JmsMethod method,
      MessageProducer producer,
      @Nullable Destination destination,
      @Nullable Message message,
      int mode,
      int priority,
      long timeToLive,
      @Nullable Object listener) {
    this.method = method;
    this.producer = producer;
    this.destination = destination;
    this.message = message;
    this.mode = mode;
    this.priority = priority;
    this.timeToLive = timeToLive;
    this.listener = listener;
  }

  /** The same send with another priority. The producer's own setting stays. */
  SendCall withPriority(int next) throws JMSException {
    return new SendCall(
        method.withQos(),
        producer,
        destination,
        message,
        deliveryMode(),
        next,
        timeToLive(),
        listener);
  }

  /** The same send of a copy. Its listener is still given the sender's own message. */
  SendCall withMessage(@Nullable Message other) {
    Object told = listener == null ? null : ShapedSendListener.around(listener, message);
    return new SendCall(method, producer, destination, other, mode, priority, timeToLive, told);
  }

  /** The destination that the call names, or else the producer's. */
  @Nullable Destination target() throws JMSException {
    return destination != null ? destination : producer.getDestination();
  }

  int deliveryMode() throws JMSException {
    return method.givesQos ? mode : producer.getDeliveryMode();
  }

  int priority() throws JMSException {
    return method.givesQos ? priority : producer.getPriority();
  }

  long timeToLive() throws JMSException {
    return method.givesQos ? timeToLive : producer.getTimeToLive();
  }

  void make() throws JMSException {
    switch (method) {
      case SEND:
        producer.send(message);
        break;
      case SEND_QOS:
        producer.send(message, mode, priority, timeToLive);
        break;
      case SEND_TO:
        producer.send(destination, message);
        break;
      case SEND_TO_QOS:
        producer.send(destination, message, mode, priority, timeToLive);
        break;
      case SEND_NOTIFY:
        producer.send(message, (CompletionListener) listener);
        break;
      case SEND_QOS_NOTIFY:
        producer.send(message, mode, priority, timeToLive, (CompletionListener) listener);
        break;
      case SEND_TO_NOTIFY:
        producer.send(destination, message, (CompletionListener) listener);
        break;
      case SEND_TO_QOS_NOTIFY:
        producer.send(
            destination, message, mode, priority, timeToLive, (CompletionListener) listener);
        break;
      case SEND_TO_QUEUE:
        ((QueueSender) producer).send((Queue) destination, message);
        break;
      case SEND_TO_QUEUE_QOS:
        ((QueueSender) producer).send((Queue) destination, message, mode, priority, timeToLive);
        break;
      case PUBLISH:
        ((TopicPublisher) producer).publish(message);
        break;
      case PUBLISH_QOS:
        ((TopicPublisher) producer).publish(message, mode, priority, timeToLive);
        break;
      case PUBLISH_TO:
        ((TopicPublisher) producer).publish((Topic) destination, message);
        break;
      case PUBLISH_TO_QOS:
        ((TopicPublisher) producer)
            .publish((Topic) destination, message, mode, priority, timeToLive);
        break;
      default:
        throw new AssertionError(method);
    }
  }
}
