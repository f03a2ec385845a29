package sluice.agent.jms.instrument;

import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.commons.ClassRemapper;
import net.bytebuddy.jar.asm.commons.Remapper;

/** The two Java packages of the JMS API: {@code javax.jms} and {@code jakarta.jms}. */
public enum Namespace {
  JAVAX("javax/jms/"),
  JAKARTA("jakarta/jms/");

  public final String prefix;

  Namespace(String prefix) {
    this.prefix = prefix;
  }

  public static Namespace at(int site) {
    return (site & 1) == 0 ? JAVAX : JAKARTA;
  }

  /** The lowest bit of a site, which is the number that woven code passes to identify a method. */
  int site() {
    return this == JAVAX ? 0 : 1;
  }

  /** Turns a class that was compiled for {@code javax.jms} into one for this namespace. */
  public byte[] translate(byte[] original) {
    if (this == JAVAX) {
      return original;
    }
    ClassWriter renamed = new ClassWriter(0);
    Remapper names =
        new Remapper(Opcodes.ASM9) {
          @Override
          public String map(String name) {
            return name.replace(JAVAX.prefix, prefix);
          }
        };
    new ClassReader(original).accept(new ClassRemapper(renamed, names), 0);
    return renamed.toByteArray();
  }
}
