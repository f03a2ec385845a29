package sluice.agent.instrument.check;

import net.bytebuddy.jar.asm.AnnotationVisitor;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.BrokerRelease;
import sluice.agent.instrument.ForReleases;

/** Reads {@link ForReleases} from a class file. */
public final class ReleaseRange extends ClassVisitor {
  private static final String ANNOTATION = "Lsluice/agent/instrument/ForReleases;";

  private String since = "";
  private String before = "";

  private ReleaseRange() {
    super(Opcodes.ASM9);
  }

  /** Whether the class serves that release. One without the annotation serves all. */
  public static boolean includes(ClassReader file, BrokerRelease release) {
    ReleaseRange range = new ReleaseRange();
    file.accept(range, ClassReader.SKIP_CODE | ClassReader.SKIP_DEBUG);
    return release.isWithin(range.since, range.before);
  }

  @Override
  public @Nullable AnnotationVisitor visitAnnotation(String descriptor, boolean visible) {
    if (!descriptor.equals(ANNOTATION)) {
      return null;
    }
    return new AnnotationVisitor(Opcodes.ASM9) {
      @Override
      public void visit(String name, Object value) {
        if (name.equals("since")) {
          since = (String) value;
        } else {
          before = (String) value;
        }
      }
    };
  }
}
