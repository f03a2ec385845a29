package sluice.testbed.server.driver;

import static java.util.Objects.requireNonNull;

import jakarta.annotation.Resource;
import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.servlet.ServletException;
import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.transaction.UserTransaction;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import org.jspecify.annotations.Nullable;

/**
 * Sends messages through the server's default connection factory when asked over HTTP, and answers
 * with the server's process id. It is deployed apart from the beans.
 */
@WebServlet("/send")
public class Driver extends HttpServlet {
  private static final long serialVersionUID = 1;

  @Resource private transient @Nullable ConnectionFactory factory;
  @Resource private transient @Nullable UserTransaction transaction;

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException, ServletException {
    String outcome = request.getParameter("transaction");
    try {
      if (outcome != null) {
        requireNonNull(transaction).begin();
      }
      send(request);
      if ("commit".equals(outcome)) {
        requireNonNull(transaction).commit();
      } else if (outcome != null) {
        requireNonNull(transaction).rollback();
      }
    } catch (Exception e) {
      throw new ServletException(e);
    }
    response
        .getWriter()
        .print(ManagementFactory.getRuntimeMXBean().getName().replaceAll("@.*", ""));
  }

  private void send(HttpServletRequest request) throws JMSException, NamingException {
    try (Connection connection = requireNonNull(factory).createConnection()) {
      Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      MessageProducer producer = session.createProducer(queue(request.getParameter("queue")));
      producer.setTimeToLive(number(request, "ttl"));
      int first = number(request, "first");
      for (int id = first; id < first + number(request, "count"); id++) {
        char[] padding = new char[number(request, "size")];
        Arrays.fill(padding, ' ');
        Message message = session.createTextMessage(id + new String(padding));
        message.setIntProperty("work", number(request, "work"));
        message.setBooleanProperty("failsOnce", request.getParameter("failsOnce") != null);
        if (request.getParameter("reply") != null) {
          message.setJMSReplyTo(queue("results"));
        }
        message.setLongProperty("sent", System.nanoTime());
        producer.send(message);
      }
    }
  }

  private static int number(HttpServletRequest request, String name) {
    String text = request.getParameter(name);
    return text == null ? 0 : Integer.parseInt(text);
  }

  @SuppressWarnings("BanJNDI") // The server's own names, as its applications find their queues.
  private static Queue queue(String name) throws NamingException {
    return InitialContext.doLookup(System.getProperty("testbed.jndi", "") + "jms/" + name);
  }
}
