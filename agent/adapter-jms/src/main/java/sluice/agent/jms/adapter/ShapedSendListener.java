package sluice.agent.jms.adapter;

import javax.jms.CompletionListener;
import javax.jms.Message;
import org.jspecify.annotations.Nullable;

/**
 * Wraps a sender's completion listener, so that it is given the original message and not the shaped
 * copy.
 */
final class ShapedSendListener implements CompletionListener {
  private final CompletionListener listener;
  private final Message original;

  private ShapedSendListener(CompletionListener listener, Message original) {
    this.listener = listener;
    this.original = original;
  }

  /** Untyped, so that its callers also load with JMS 1.1, which has no such listener. */
  static Object around(Object listener, @Nullable Message original) {
    return original == null
        ? listener
        : new ShapedSendListener((CompletionListener) listener, original);
  }

  @Override
  public void onCompletion(Message sent) {
    SendShaper.reportBack(sent, original);
    listener.onCompletion(original);
  }

  @Override
  public void onException(Message sent, Exception failure) {
    listener.onException(original, failure);
  }
}
