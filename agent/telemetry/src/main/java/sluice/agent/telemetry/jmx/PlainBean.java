package sluice.agent.telemetry.jmx;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.MBeanNotificationInfo;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanParameterInfo;
import javax.management.NotificationBroadcasterSupport;
import javax.management.ReflectionException;
import org.jspecify.annotations.Nullable;

/**
 * A bean with read-only attributes of plain types, which any JMX client can show without Sluice's
 * classes.
 */
final class PlainBean extends NotificationBroadcasterSupport implements DynamicMBean {
  private final String description;
  private final List<MBeanAttributeInfo> attributes = new ArrayList<>();
  private final List<MBeanOperationInfo> operations = new ArrayList<>();
  private final Map<String, Supplier<?>> getters = new HashMap<>();
  private final Map<String, Function<Object[], String>> handlers = new HashMap<>();

  PlainBean(String description, MBeanNotificationInfo... notifications) {
    super(notifications);
    this.description = description;
  }

  PlainBean flag(String name, String meaning, Supplier<Boolean> getter) {
    return attribute(name, Boolean.class, meaning, getter);
  }

  PlainBean number(String name, String meaning, Supplier<Long> getter) {
    return attribute(name, Long.class, meaning, getter);
  }

  PlainBean text(String name, String meaning, Supplier<String> getter) {
    return attribute(name, String.class, meaning, getter);
  }

  <T> PlainBean attribute(String name, Class<T> type, String meaning, Supplier<T> getter) {
    attributes.add(new MBeanAttributeInfo(name, type.getName(), meaning, true, false, false));
    getters.put(name, getter);
    return this;
  }

  /**
   * Adds an operation, for text that is too large to be read whenever a console lists the
   * attributes.
   */
  PlainBean query(String name, String meaning, Supplier<String> answer) {
    operations.add(
        new MBeanOperationInfo(
            name,
            meaning,
            new MBeanParameterInfo[0],
            String.class.getName(),
            MBeanOperationInfo.INFO));
    handlers.put(name, arguments -> answer.get());
    return this;
  }

  /** Adds an operation that changes something. Its arguments are texts, handed over by name. */
  void action(
      String name,
      String meaning,
      List<String> parameters,
      Function<Map<String, String>, String> handler) {
    operations.add(
        new MBeanOperationInfo(
            name,
            meaning,
            parameters.stream()
                .map(
                    each ->
                        new MBeanParameterInfo(
                            each, String.class.getName(), "Empty to leave it out."))
                .toArray(MBeanParameterInfo[]::new),
            String.class.getName(),
            MBeanOperationInfo.ACTION));
    handlers.put(
        name,
        arguments -> {
          if (arguments.length != parameters.size()) {
            throw new IllegalArgumentException(name + " takes " + parameters);
          }
          Map<String, String> named = new LinkedHashMap<>();
          for (int i = 0; i < arguments.length; i++) {
            named.put(parameters.get(i), Objects.toString(arguments[i], ""));
          }
          return handler.apply(named);
        });
  }

  @Override
  public Object getAttribute(String name) throws AttributeNotFoundException {
    Supplier<?> getter = getters.get(name);
    if (getter == null) {
      throw new AttributeNotFoundException(name);
    }
    return getter.get();
  }

  @Override
  public AttributeList getAttributes(String[] names) {
    AttributeList values = new AttributeList();
    for (String name : names) {
      Supplier<?> getter = getters.get(name);
      if (getter != null) {
        values.add(new Attribute(name, getter.get()));
      }
    }
    return values;
  }

  @Override
  public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
    throw new AttributeNotFoundException(attribute.getName() + " is read-only");
  }

  @Override
  public AttributeList setAttributes(AttributeList unused) {
    return new AttributeList();
  }

  @Override
  public Object invoke(String name, Object @Nullable [] arguments, String @Nullable [] signature)
      throws ReflectionException {
    Function<Object[], String> handler = handlers.get(name);
    if (handler == null) {
      throw new ReflectionException(new NoSuchMethodException(name));
    }
    return handler.apply(arguments == null ? new Object[0] : arguments);
  }

  @Override
  public MBeanInfo getMBeanInfo() {
    return new MBeanInfo(
        PlainBean.class.getName(),
        description,
        attributes.toArray(new MBeanAttributeInfo[0]),
        null,
        operations.toArray(new MBeanOperationInfo[0]),
        getNotificationInfo());
  }
}
