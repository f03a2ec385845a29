package sluice.policy.resolve;

import java.lang.reflect.Proxy;
import sluice.policy.Fixtures.Sample;
import sluice.spi.message.MessageView;

/** Messages as a broker reads them back from its store. */
final class StoredMessages {
  private StoredMessages() {}

  /** A plain message with the code that a publish policy left on it. */
  static MessageView withCode(int code) {
    return (MessageView)
        Proxy.newProxyInstance(
            StoredMessages.class.getClassLoader(),
            new Class<?>[] {MessageView.class},
            (proxy, method, arguments) ->
                method.getName().equals("storedImportanceCode")
                    ? code
                    : method.invoke(Sample.PLAIN, arguments));
  }
}
