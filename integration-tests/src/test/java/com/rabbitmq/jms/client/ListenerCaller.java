package com.rabbitmq.jms.client;

import jakarta.jms.Message;
import jakarta.jms.MessageListener;

/** Stands in for RabbitMQ's client, which Sluice knows by the package that calls a listener. */
public final class ListenerCaller {
  public void deliver(MessageListener listener, Message acknowledged) {
    listener.onMessage(acknowledged);
  }
}
