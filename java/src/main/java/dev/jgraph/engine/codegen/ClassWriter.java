package dev.jgraph.engine.codegen;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** Writes a class file, as chapter 4 of the JVM specification lays it out. Names must be ASCII. */
final class ClassWriter {
  static final int FIELD = 9, METHOD = 10;
  private static final int UTF8 = 1, INTEGER = 3, FLOAT = 4, LONG = 5, DOUBLE = 6, CLASS = 7;
  private static final int NAME_AND_TYPE = 12;
  private static final int JAVA_17 = 61, PUBLIC = 0x1, FINAL = 0x10, SUPER = 0x20;

  /** Big-endian numbers. */
  static final class Bytes extends ByteArrayOutputStream {
    Bytes u1(int value) {
      write(value);
      return this;
    }

    Bytes u2(int value) {
      return u1(value >> 8).u1(value);
    }

    Bytes u4(int value) {
      return u2(value >> 16).u2(value);
    }

    Bytes append(Bytes other) {
      write(other.buf, 0, other.count);
      return this;
    }

    void setU2(int at, int value) {
      buf[at] = (byte) (value >> 8);
      buf[at + 1] = (byte) value;
    }
  }

  final String name;
  private final Bytes pool = new Bytes(), methods = new Bytes();
  private final Map<String, Integer> entries = new HashMap<>();
  private int poolCount = 1, methodCount;

  ClassWriter(String name) {
    this.name = name;
  }

  private int entry(Bytes content, int slots) {
    Integer index = entries.putIfAbsent(content.toString(StandardCharsets.ISO_8859_1), poolCount);
    if (index != null) {
      return index;
    }
    pool.append(content);
    poolCount += slots;
    return poolCount - slots;
  }

  int text(String text) {
    Bytes content = new Bytes().u1(UTF8).u2(text.length());
    content.writeBytes(text.getBytes(StandardCharsets.US_ASCII));
    return entry(content, 1);
  }

  int type(String internalName) {
    return entry(new Bytes().u1(CLASS).u2(text(internalName)), 1);
  }

  int member(int kind, String owner, String member, String descriptor) {
    int nameAndType = entry(new Bytes().u1(NAME_AND_TYPE).u2(text(member)).u2(text(descriptor)), 1);
    return entry(new Bytes().u1(kind).u2(type(owner)).u2(nameAndType), 1);
  }

  int number(Type type, long bits) {
    if (type.isWide()) {
      Bytes tag = new Bytes().u1(type == Type.LONG ? LONG : DOUBLE);
      return entry(tag.u4((int) (bits >> 32)).u4((int) bits), 2);
    }
    return entry(new Bytes().u1(type == Type.FLOAT ? FLOAT : INTEGER).u4((int) bits), 1);
  }

  void addMethod(String method, String descriptor, MethodWriter code) {
    methods.u2(PUBLIC).u2(text(method)).u2(text(descriptor)).u2(1).append(code.attribute());
    methodCount++;
  }

  /** The file of a class that extends another, and has a public constructor. */
  byte[] finish(String parent) {
    MethodWriter constructor = new MethodWriter(this, 1);
    constructor.load(MethodWriter.THIS);
    constructor.call(MethodWriter.INVOKESPECIAL, parent, "<init>", "()V");
    constructor.op(MethodWriter.RETURN);
    addMethod("<init>", "()V", constructor);
    Bytes head = new Bytes().u2(PUBLIC | FINAL | SUPER).u2(type(name)).u2(type(parent));
    head.u2(0).u2(0).u2(methodCount);
    Bytes file = new Bytes().u4(0xCAFEBABE).u2(0).u2(JAVA_17).u2(poolCount).append(pool);
    return file.append(head).append(methods).u2(0).toByteArray();
  }
}
