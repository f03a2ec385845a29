package sluice.agent.instrument;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import net.bytebuddy.jar.asm.Handle;
import net.bytebuddy.jar.asm.Opcodes;
import org.junit.jupiter.api.Test;

public class BackportsTest {
  /** Calls one method directly and by reference, and another that has no backport. */
  public static final class Adapter implements Supplier<String> {
    @Override
    public String get() {
      UnaryOperator<String> byReference = String::trim;
      return " a ".trim() + byReference.apply(" b ") + "c".concat("d");
    }
  }

  /** The backport. */
  public static String trim(String text) {
    return "[" + text + "]";
  }

  @Test
  void redirectsCallsAndMethodReferences() throws Exception {
    Backports backports = new Backports();
    backports.add(
        "java/lang/String",
        "trim",
        "()Ljava/lang/String;",
        new Handle(
            Opcodes.H_INVOKESTATIC,
            ClassBytes.nameOf(BackportsTest.class),
            "trim",
            "(Ljava/lang/String;)Ljava/lang/String;",
            false));
    byte[] rewritten =
        backports.apply(
            ClassBytes.read(getClass().getClassLoader(), ClassBytes.nameOf(Adapter.class)));

    Class<?> adapter =
        new ClassLoader(getClass().getClassLoader()) {
          Class<?> define() {
            return defineClass(null, rewritten, 0, rewritten.length);
          }
        }.define();

    assertThat(((Supplier<?>) adapter.getConstructor().newInstance()).get())
        .isEqualTo("[ a ][ b ]cd");
  }
}
