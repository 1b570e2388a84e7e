package dev.jgraph.bridge;

import dev.jgraph.engine.core.EngineException;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The transport for a JVM that java started: a child Python on a pipe. jgraph/bridge/child.py is
 * its other end, and gives the layout of a frame.
 *
 * <p>Each calling thread has a lane, served by one Python thread, on which calls nest both ways.
 */
final class ChildPython implements Transport {
  private static final byte REQUEST = 0;
  private static final byte REPLY = 1;
  private static final Frame DEATH = new Frame(REPLY, null);

  /** How long the JVM's exit waits for Python's handlers. Slower ones finish after it. */
  private static final int CLEAN_UP_SECONDS = 10;

  /** What those handlers print comes through another pipe, and may trail their reply. */
  private static final int LAST_OUTPUT_MILLIS = 20;

  private record Frame(byte kind, byte[] content) {}

  private record Lane(int number, BlockingQueue<Frame> arrivals) {}

  final long firstHandle;
  private final PythonProcess process;
  private final DataOutputStream out;
  private final Map<Integer, Lane> lanes = new ConcurrentHashMap<>();
  private final Deque<Lane> idle = new ConcurrentLinkedDeque<>();
  private final Map<Thread, Lane> inUse = new ConcurrentHashMap<>();
  private final AtomicInteger laneCount = new AtomicInteger();
  private volatile boolean alive = true;

  private ChildPython(PythonProcess process, long firstHandle) {
    this.process = process;
    this.firstHandle = firstHandle;
    out = new DataOutputStream(process.child.getOutputStream());
  }

  static ChildPython start() {
    PythonProcess process = PythonProcess.launch();
    DataInputStream in =
        new DataInputStream(new BufferedInputStream(process.child.getInputStream()));
    ChildPython python = new ChildPython(process, process.awaitGreeting(in));
    PythonProcess.startDaemon("jgraph-python-replies", () -> python.receive(in));
    // A process that the child forked may keep the pipe open.
    process.child.onExit().thenRun(python::die);
    python.cleanUpAtExit();
    return python;
  }

  private void cleanUpAtExit() {
    Thread hook = new Thread(null, this::announceExit, "jgraph-python-exit", 0, false);
    hook.setContextClassLoader(null);
    changeHooks(() -> Runtime.getRuntime().addShutdownHook(hook));
    process
        .child
        .onExit()
        .thenRun(() -> changeHooks(() -> Runtime.getRuntime().removeShutdownHook(hook)));
  }

  private static void changeHooks(Runnable change) {
    try {
      change.run();
    } catch (IllegalStateException exiting) {
      // The child also cleans up when its pipe closes.
    }
  }

  /**
   * Has Python run its atexit handlers and flush its files. It goes on serving, because the
   * program's own hooks, which run at the same time as this one, may still use a Graph.
   */
  private void announceExit() {
    Lane lane = freeLane();
    // On another thread, since a child that has stopped reading blocks the sender.
    PythonProcess.startDaemon("jgraph-python-notice", () -> send(lane, REQUEST, new byte[0]));
    try {
      if (alive) {
        lane.arrivals.poll(CLEAN_UP_SECONDS, TimeUnit.SECONDS);
        Thread.sleep(LAST_OUTPUT_MILLIS);
      }
    } catch (InterruptedException hurried) {
      Thread.currentThread().interrupt();
    }
  }

  boolean isAlive() {
    return alive && process.child.isAlive();
  }

  private void receive(DataInputStream in) {
    try {
      while (true) {
        int size = in.readInt();
        Lane lane = lanes.get(in.readInt());
        byte kind = in.readByte();
        byte[] content = in.readNBytes(Math.max(size, 0));
        if (lane == null || content.length != size) {
          throw new IOException("a broken frame");
        }
        lane.arrivals.add(new Frame(kind, content));
      }
    } catch (IOException ended) {
      // The callers are told below.
    } finally {
      die();
    }
  }

  private void die() {
    alive = false;
    lanes.values().forEach(lane -> lane.arrivals.add(DEATH));
  }

  @Override
  public byte[] call(byte[] request) {
    Thread caller = Thread.currentThread();
    Lane outer = inUse.get(caller);
    Lane lane = outer != null ? outer : freeLane();
    inUse.put(caller, lane);
    try {
      send(lane, REQUEST, request);
      for (Frame frame = next(lane); ; frame = next(lane)) {
        if (frame.kind == REPLY) {
          return frame.content;
        }
        send(lane, REPLY, Bridge.callBack(frame.content));
      }
    } finally {
      if (outer == null) {
        idle.push(inUse.remove(caller));
      }
    }
  }

  private Lane freeLane() {
    Lane lane = idle.poll();
    if (lane == null) {
      lane = new Lane(laneCount.incrementAndGet(), new LinkedBlockingQueue<>());
      lanes.put(lane.number, lane);
    }
    return lane;
  }

  private void send(Lane lane, byte kind, byte[] content) {
    try {
      synchronized (out) {
        out.writeInt(content.length);
        out.writeInt(lane.number);
        out.writeByte(kind);
        out.write(content);
        out.flush();
      }
    } catch (IOException broken) {
      die();
    }
  }

  /**
   * An interrupt waits for the reply, since a call left half done would put the lane out of step.
   */
  private Frame next(Lane lane) {
    boolean interrupted = false;
    Frame frame = alive ? null : DEATH;
    while (frame == null) {
      try {
        frame = lane.arrivals.take();
      } catch (InterruptedException later) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    if (frame == DEATH) {
      throw new EngineException(
          EngineException.FAILED_PRECONDITION,
          "The Python process that held this Graph has ended. A new Graph starts another."
              + process.obituary());
    }
    return frame;
  }
}
