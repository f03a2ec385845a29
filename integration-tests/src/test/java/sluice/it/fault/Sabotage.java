package sluice.it.fault;

import static org.objectweb.asm.Opcodes.ALOAD;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.LLOAD;
import static org.objectweb.asm.Opcodes.LRETURN;
import static org.objectweb.asm.Opcodes.LSTORE;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;
import sluice.testbed.fault.Trap;

/** Copies the packaged agent with calls to {@link Trap} added, so that the product needs none. */
public final class Sabotage {
  private static final String TRAP = Type.getInternalName(Trap.class);
  private static final Set<String> CATCH_ALLS =
      Set.of("java/lang/Throwable", "java/lang/RuntimeException");

  /** Deep inside what the hooks call, where the policy meets a message. */
  private static final Set<String> CORE =
      Set.of("PolicyResolver.effectiveSettings", "Waiter.take", "InFlightWindow.nanosUntilRoom");

  private static final Set<String> CHANGED =
      Set.of(
          "PolicyResolver",
          "Waiter",
          "InFlightWindow",
          "Reservation",
          "AgentRuntime",
          "PolicyWatcher");

  /** The methods in which an exception can be injected. */
  final Set<String> places = new TreeSet<>();

  /** Has a broker start with a sabotaged agent and this policy. It must have no other agent. */
  public static Sabotage install(Broker broker, String policy) throws IOException {
    Path agent = broker.policyFile().resolveSibling("agent.jar");
    Files.writeString(broker.policyFile(), policy);
    broker.withFlag("-javaagent:" + agent + "=" + broker.policyFile());
    return new Sabotage(agent);
  }

  public Sabotage(Path copy) throws IOException {
    try (ZipFile agent = new ZipFile(Jvm.agentJar().toFile());
        ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(copy));
        InputStream trap = Trap.class.getResourceAsStream("Trap.class")) {
      out.setLevel(Deflater.NO_COMPRESSION);
      for (ZipEntry entry : Collections.list(agent.entries())) {
        byte[] bytes = agent.getInputStream(entry).readAllBytes();
        String type = entry.getName().replaceAll(".*/|\\.class$", "");
        boolean changes =
            entry.getName().startsWith("isolated/sluice/")
                && (CHANGED.contains(type) || type.endsWith("Hooks"));
        out.putNextEntry(new ZipEntry(entry.getName()));
        out.write(changes ? withTraps(type, bytes) : bytes);
      }
      out.putNextEntry(new ZipEntry("isolated/" + TRAP + ".class"));
      trap.transferTo(out);
    }
  }

  private byte[] withTraps(String type, byte[] original) {
    ClassNode code = new ClassNode();
    new ClassReader(original).accept(code, 0);
    for (MethodNode method : code.methods) {
      String name = type + "." + method.name;
      if (name.equals("ShapeHooks.setMessage")) {
        method.instructions.insert(trap("afterGate", "(Ljava/lang/Object;)V"));
        method.instructions.insert(new VarInsnNode(ALOAD, 1));
      }
      if (type.endsWith("Hooks")) {
        trapGuardedCalls(
            code.name.replaceAll("sluice/agent/|adapter/", "") + "." + method.name, method);
      } else if (CORE.contains(name)) {
        method.instructions.insert(inHook(name));
      } else if (name.equals("Reservation.wake")) {
        method.instructions.insert(trap("inScheduler", "()V"));
      } else if (name.equals("AgentRuntime.step")) {
        method.instructions.insert(trap("aroundScheduler", "()V"));
      } else if (name.equals("PolicyWatcher.step")) {
        speedUp(method);
      }
    }
    ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    code.accept(writer);
    return writer.toByteArray();
  }

  /** {@code FailOpenTest} accounts for the calls that are not guarded. */
  private void trapGuardedCalls(String place, MethodNode method) {
    InsnList code = method.instructions;
    for (AbstractInsnNode instruction : code.toArray()) {
      int at = code.indexOf(instruction);
      if (instruction instanceof MethodInsnNode call
          && call.owner.startsWith("sluice/")
          && !call.name.equals("<init>")
          && method.tryCatchBlocks.stream()
              .anyMatch(
                  block ->
                      block.type != null
                          && CATCH_ALLS.contains(block.type)
                          && code.indexOf(block.start) <= at
                          && at < code.indexOf(block.end))) {
        code.insertBefore(call, inHook(place));
      }
    }
  }

  private static void speedUp(MethodNode step) {
    for (AbstractInsnNode instruction : step.instructions.toArray()) {
      if (instruction.getOpcode() == LRETURN) {
        step.instructions.insertBefore(instruction, trap("watcherSleep", "(J)J"));
      }
    }
    InsnList clock = new InsnList();
    clock.add(new VarInsnNode(LLOAD, 1));
    clock.add(trap("watcherClock", "(J)J"));
    clock.add(new VarInsnNode(LSTORE, 1));
    step.instructions.insert(clock);
  }

  private InsnList inHook(String place) {
    places.add(place);
    InsnList code = new InsnList();
    code.add(new LdcInsnNode(place));
    code.add(trap("inHook", "(Ljava/lang/String;)V"));
    return code;
  }

  private static MethodInsnNode trap(String method, String descriptor) {
    return new MethodInsnNode(INVOKESTATIC, TRAP, method, descriptor, false);
  }
}
