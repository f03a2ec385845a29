package sluice.agent.telemetry.jmx;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

/** A read-only bean of plain types, which any JMX client can show without Sluice's classes. */
final class ReadOnlyBean extends NotificationBroadcasterSupport implements DynamicMBean {
  private final String description;
  private final List<MBeanAttributeInfo> attributes = new ArrayList<>();
  private final List<MBeanOperationInfo> operations = new ArrayList<>();
  private final Map<String, Supplier<?>> getters = new HashMap<>();
  private final Map<String, Supplier<String>> queries = new HashMap<>();

  ReadOnlyBean(String description, MBeanNotificationInfo... notifications) {
    super(notifications);
    this.description = description;
  }

  ReadOnlyBean flag(String name, String meaning, Supplier<Boolean> getter) {
    return attribute(name, Boolean.class, meaning, getter);
  }

  ReadOnlyBean number(String name, String meaning, Supplier<Long> getter) {
    return attribute(name, Long.class, meaning, getter);
  }

  ReadOnlyBean text(String name, String meaning, Supplier<String> getter) {
    return attribute(name, String.class, meaning, getter);
  }

  <T> ReadOnlyBean attribute(String name, Class<T> type, String meaning, Supplier<T> getter) {
    attributes.add(new MBeanAttributeInfo(name, type.getName(), meaning, true, false, false));
    getters.put(name, getter);
    return this;
  }

  /**
   * Adds an operation, for text that is too large to be read whenever a console lists the
   * attributes.
   */
  ReadOnlyBean query(String name, String meaning, Supplier<String> answer) {
    operations.add(
        new MBeanOperationInfo(
            name,
            meaning,
            new MBeanParameterInfo[0],
            String.class.getName(),
            MBeanOperationInfo.INFO));
    queries.put(name, answer);
    return this;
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
  public Object invoke(String name, Object[] arguments, String[] signature)
      throws ReflectionException {
    Supplier<String> answer = queries.get(name);
    if (answer == null) {
      throw new ReflectionException(new NoSuchMethodException(name));
    }
    return answer.get();
  }

  @Override
  public MBeanInfo getMBeanInfo() {
    return new MBeanInfo(
        ReadOnlyBean.class.getName(),
        description,
        attributes.toArray(new MBeanAttributeInfo[0]),
        null,
        operations.toArray(new MBeanOperationInfo[0]),
        getNotificationInfo());
  }
}
