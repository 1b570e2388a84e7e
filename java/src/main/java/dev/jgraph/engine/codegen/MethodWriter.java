package dev.jgraph.engine.codegen;

import dev.jgraph.engine.codegen.ClassWriter.Bytes;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes the code of an instance method. It needs no flow analysis for the verifier's frames,
 * because a local keeps one type, is set where it is declared, and the stack is empty at jumps.
 */
final class MethodWriter {
  static final int IALOAD = 46, AALOAD = 50, BALOAD = 51, IASTORE = 79, BASTORE = 84;
  static final int L2I = 136,
      IFEQ = 153,
      IF_ICMPLT = 161,
      IF_ICMPGE = 162,
      GOTO = 167,
      IRETURN = 172,
      RETURN = 177;
  static final int INVOKEVIRTUAL = 182, INVOKESPECIAL = 183, INVOKESTATIC = 184;
  private static final int LDC_W = 19, LDC2_W = 20, ILOAD = 21, ISTORE = 54, I2L = 133;
  private static final int GETSTATIC = 178, NEWARRAY = 188, CHECKCAST = 192, WIDE = 196;
  private static final int FULL_FRAME = 255, OBJECT_ITEM = 7;

  /**
   * The descriptors of the primitive types, in the order of their opcodes and of their frame tags.
   */
  private static final String BY_OPCODE = "IJFD", BY_FRAME_TAG = "?IFDJ";

  record Local(int slot, String descriptor) {}

  /** A place to jump to, at which the locals are those that there were when it was made. */
  static final class Label {
    private final int localCount;
    private final List<Integer> earlierJumps = new ArrayList<>();
    private int position = -1;

    private Label(int localCount) {
      this.localCount = localCount;
    }
  }

  static final Local THIS = new Local(0, "L");

  private final ClassWriter owner;
  private final int maxStack;
  private final Bytes code = new Bytes(), frames = new Bytes();
  private final List<Local> locals = new ArrayList<>();
  private int slots, frameCount, lastFrame = -1;

  MethodWriter(ClassWriter owner, int maxStack) {
    this.owner = owner;
    this.maxStack = maxStack;
    parameter("L" + owner.name + ";");
  }

  /** Declares the next parameter. */
  Local parameter(String descriptor) {
    Local local = new Local(slots, descriptor);
    slots += descriptor.equals("J") || descriptor.equals("D") ? 2 : 1;
    locals.add(local);
    return local;
  }

  /** Declares a local, and pops its first value. */
  Local define(String descriptor) {
    Local local = parameter(descriptor);
    store(local);
    return local;
  }

  void load(Local local) {
    move(ILOAD, local);
  }

  void store(Local local) {
    move(ISTORE, local);
  }

  private void move(int intOpcode, Local local) {
    int kind = BY_OPCODE.indexOf(local.descriptor.charAt(0));
    int opcode = intOpcode + (kind < 0 ? BY_OPCODE.length() : kind);
    if (local.slot < 256) {
      code.u1(opcode).u1(local.slot);
    } else {
      code.u1(WIDE).u1(opcode).u2(local.slot);
    }
  }

  void op(int opcode) {
    code.u1(opcode);
  }

  void constant(Type type, long bits) {
    code.u1(type.isWide() ? LDC2_W : LDC_W).u2(owner.number(type, bits));
  }

  void convert(Type from, Type to) {
    int source = from.opcodeOffset, target = to.opcodeOffset;
    if (source != target) {
      op(I2L + 3 * source + (target < source ? target : target - 1));
    }
  }

  void newArray(Type element) {
    code.u1(NEWARRAY).u1((element.isFloating() ? 6 : 10) + (element.isWide() ? 1 : 0));
  }

  void cast(String arrayDescriptor) {
    code.u1(CHECKCAST).u2(owner.type(arrayDescriptor));
  }

  void staticField(String type, String name, String descriptor) {
    code.u1(GETSTATIC).u2(owner.member(ClassWriter.FIELD, type, name, descriptor));
  }

  void call(int opcode, String type, String name, String descriptor) {
    code.u1(opcode).u2(owner.member(ClassWriter.METHOD, type, name, descriptor));
  }

  Label label() {
    return new Label(locals.size());
  }

  /** A label at this very place. */
  Label here() {
    Label label = label();
    bind(label);
    return label;
  }

  /** No local may be declared between a label that is jumped forward to and a later label. */
  void bind(Label label) {
    label.position = code.size();
    for (int jump : label.earlierJumps) {
      code.setU2(jump + 1, label.position - jump);
    }
    frames.u1(FULL_FRAME).u2(label.position - lastFrame - 1).u2(label.localCount);
    for (Local local : locals.subList(0, label.localCount)) {
      String type = local.descriptor;
      if (type.length() == 1) {
        frames.u1(BY_FRAME_TAG.indexOf(type));
      } else {
        String name = type.startsWith("L") ? type.substring(1, type.length() - 1) : type;
        frames.u1(OBJECT_ITEM).u2(owner.type(name));
      }
    }
    frames.u2(0);
    lastFrame = label.position;
    frameCount++;
  }

  void jump(int opcode, Label label) {
    int at = code.size();
    if (label.position < 0) {
      label.earlierJumps.add(at);
    }
    code.u1(opcode).u2(label.position - at);
  }

  /** The method's Code attribute. */
  Bytes attribute() {
    Bytes body = new Bytes().u2(maxStack).u2(slots).u4(code.size()).append(code).u2(0).u2(1);
    body.u2(owner.text("StackMapTable")).u4(2 + frames.size()).u2(frameCount).append(frames);
    return new Bytes().u2(owner.text("Code")).u4(body.size()).append(body);
  }
}
