package sluice.agent.instrument.check;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.bytebuddy.description.ByteCodeElement;
import net.bytebuddy.description.field.FieldDescription;
import net.bytebuddy.description.type.TypeDescription;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import org.jspecify.annotations.Nullable;

/** A field or method of a broker that an adapter reaches by reflection, and cannot do without. */
public final class NamedMember {
  static final String MEMBERS = "sluice/agent/reflect/RequiredMembers";

  private static final Pattern FULL_NAME = Pattern.compile("(\\?)?([\\w.$]+)#([\\w$]+)(\\(\\))?");

  final String owner;

  /**
   * The start of {@code name(parameters)result} for a method, or of {@code name:type} for a field.
   */
  private final String start;

  /** Whether some installations or versions lack the whole class. */
  final boolean ownerIsOptional;

  private NamedMember(String owner, String start, boolean ownerIsOptional) {
    this.owner = owner;
    this.start = start;
    this.ownerIsOptional = ownerIsOptional;
  }

  /**
   * The members that a class passes to {@code RequiredMembers.field}, {@code method} or {@code
   * handle} as a class literal and a string literal, and those whose full names it has as
   * constants.
   */
  public static List<NamedMember> usedBy(ClassReader file) {
    List<NamedMember> found = new ArrayList<>();
    file.accept(
        new ClassVisitor(Opcodes.ASM9) {
          @Override
          public MethodVisitor visitMethod(
              int access,
              String name,
              String descriptor,
              @Nullable String signature,
              String @Nullable [] exceptions) {
            return new Lookups(found);
          }
        },
        ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
    return found;
  }

  public String name() {
    return start.split("[:(]", 2)[0];
  }

  /** Whether reflection would find that member. It looks in superclasses, but in no interface. */
  boolean matches(ByteCodeElement member) {
    TypeDescription declarer = requireNonNull(member.getDeclaringType()).asErasure();
    String separator = member instanceof FieldDescription ? ":" : "";
    return (member.getInternalName() + separator + member.getDescriptor()).startsWith(start)
        && (!declarer.isInterface() || declarer.getInternalName().equals(owner));
  }

  /** Collects the literals that a method loads between one call and the next. */
  private static final class Lookups extends MethodVisitor {
    private final List<NamedMember> found;
    private final List<Object> literals = new ArrayList<>();

    Lookups(List<NamedMember> found) {
      super(Opcodes.ASM9);
      this.found = found;
    }

    @Override
    public void visitLdcInsn(Object value) {
      Matcher full =
          value instanceof String && ((String) value).contains("#")
              ? FULL_NAME.matcher((String) value)
              : null;
      if (full != null && full.matches()) {
        found.add(
            new NamedMember(
                full.group(2).replace('.', '/'),
                full.group(3) + (full.group(4) == null ? ":" : "("),
                full.group(1) != null));
        literals.clear();
      } else {
        literals.add(value);
      }
    }

    /** A literal such as {@code int.class} is compiled to {@code Integer.TYPE}. */
    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
      if (name.equals("TYPE") && owner.startsWith("java/lang/")) {
        String box = owner.substring("java/lang/".length());
        literals.add(
            Type.getType(
                box.equals("Long") ? "J" : box.equals("Boolean") ? "Z" : box.substring(0, 1)));
      } else {
        literals.clear();
      }
    }

    @Override
    public void visitVarInsn(int opcode, int slot) {
      literals.clear();
    }

    @Override
    public void visitMethodInsn(
        int opcode, String owner, String name, String descriptor, boolean isInterface) {
      int at = literals.size() - 1;
      while (at >= 0 && !(literals.get(at) instanceof String)) {
        at--;
      }
      if (owner.equals(MEMBERS) && at > 0 && literals.get(at - 1) instanceof Type) {
        String rest = afterName(name, literals.subList(at + 1, literals.size()));
        if (rest != null) {
          String type = ((Type) literals.get(at - 1)).getInternalName();
          found.add(new NamedMember(type, literals.get(at) + rest, false));
        }
      }
      literals.clear();
    }

    /**
     * What follows the name in {@link #start}. Null for a look-up that allows for a missing member.
     */
    private static @Nullable String afterName(String lookup, List<Object> parameters) {
      switch (lookup) {
        case "field":
          return ":";
        case "method":
          return "(";
        case "handle":
          StringBuilder descriptor = new StringBuilder("(");
          for (Object parameter : parameters) {
            descriptor.append(parameter);
          }
          return descriptor + ")";
        default:
          return null;
      }
    }
  }
}
