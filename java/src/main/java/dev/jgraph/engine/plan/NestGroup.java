package dev.jgraph.engine.plan;

import dev.jgraph.engine.core.Workers;
import java.util.ArrayList;
import java.util.List;

/**
 * Nests that run together, one tile of their leading axis at a time, as those of a softmax or of a
 * long formula do. What only they use is kept for one tile, and so never leaves the cache. Threads
 * share the tiles, and since no tile depends on another, results do not depend on the threads.
 */
final class NestGroup extends Stage {
  /** The most bytes of one temporary buffer's tile, so that several fit in the nearest cache. */
  private static final int TILE_BYTES = 1 << 13;

  private static final int TILE_ELEMENTS = 1 << 16;

  /** A tile is a multiple of so many units where it can be, which keeps whole vectors together. */
  private static final int ALIGNMENT = 64;

  /** What one operation of a nest costs, in the multiplications of a product that workers count. */
  private static final int OPERATION_COST = 4;

  private static final int WORK_PER_POLL = 1 << 24;

  private final List<Nest> members = new ArrayList<>();
  private Nest[] nests;
  private boolean[][] shrunk;
  private int units, unitsPerTile, tiles;
  private long workPerTile;

  /** Adds the nest, unless one of its tiles would need more than the same tile of those before. */
  boolean add(Nest nest) {
    if (!members.isEmpty()) {
      if (nest.units != units || !nest.tilesOutermost() || !members.get(0).tilesOutermost()) {
        return false;
      }
      for (int k = 0; units > 1 && k < nest.accesses.size(); k++) {
        Buffer buffer = nest.accesses.get(k).buffer();
        if (buffer.writtenIn == this && (buffer.crossedIn == this || !nest.staysInUnit(k))) {
          return false;
        }
      }
    }
    for (int k = 0; k < nest.accesses.size(); k++) {
      Buffer buffer = nest.accesses.get(k).buffer();
      buffers.add(buffer);
      if (!nest.staysInUnit(k)) {
        buffer.crossedIn = this;
      }
    }
    units = nest.units;
    nest.accesses.get(0).buffer().writtenIn = this;
    origins.addAll(nest.origins);
    members.add(nest);
    return true;
  }

  /** Whether nothing outside this group uses the buffer, so that a tile of it is enough. */
  private boolean isPrivate(Buffer buffer) {
    return !buffer.isKept && buffer.firstGroup == buffer.lastGroup && buffer.crossedIn != this;
  }

  /** Chooses the size of a tile. Every buffer's first and last groups must be known. */
  void chooseTiles() {
    long most = units, workPerUnit = 0;
    for (Nest nest : members) {
      most =
          Math.min(
              most,
              Math.max(
                  TILE_ELEMENTS / nest.elementsPerUnit, nest.tilesOutermost() ? 1 : ALIGNMENT));
      workPerUnit += nest.workPerUnit;
    }
    for (Buffer buffer : buffers) {
      if (isPrivate(buffer)) {
        most = Math.min(most, TILE_BYTES / ((long) buffer.size / units * buffer.dtype.heapBytes()));
      }
    }
    unitsPerTile = (int) (most > ALIGNMENT && most < units ? most & -ALIGNMENT : Math.max(most, 1));
    tiles = (units - 1) / unitsPerTile + 1;
    workPerTile = workPerUnit * unitsPerTile;
  }

  /** Whether the buffer holds just one tile for each thread. */
  private boolean isShrunk(Buffer buffer, int threads) {
    return isPrivate(buffer) && (long) threads * unitsPerTile < units;
  }

  /** How long an array the buffer needs. */
  int length(Buffer buffer, int threads) {
    return isShrunk(buffer, threads) ? buffer.size / units * unitsPerTile * threads : buffer.size;
  }

  /** Readies it to run, once its buffers have their arrays. */
  void link(int threads) {
    nests = members.toArray(new Nest[0]);
    shrunk = new boolean[nests.length][];
    for (int n = 0; n < nests.length; n++) {
      shrunk[n] = new boolean[nests[n].accesses.size()];
      for (int k = 0; k < shrunk[n].length; k++) {
        shrunk[n][k] = isShrunk(nests[n].accesses.get(k).buffer(), threads);
      }
      nests[n].link();
    }
  }

  @Override
  long work() {
    return workPerTile * tiles;
  }

  @Override
  boolean run(Frame frame) {
    Object[] arrays = frame.arrays;
    if (tiles == 1) {
      for (Nest nest : nests) {
        nest.run(arrays);
      }
    } else {
      frame.workers.forPollingRange(
          tiles,
          OPERATION_COST * workPerTile,
          (worker, from, to) -> runTiles(arrays, worker, from, to));
    }
    return true;
  }

  private void runTiles(Object[] arrays, int worker, int firstTile, int endTile) {
    long unpolled = 0;
    for (int tile = firstTile; tile < endTile; tile++) {
      int from = tile * unitsPerTile, to = from + Math.min(unitsPerTile, units - from);
      for (int n = 0; n < nests.length; n++) {
        nests[n].run(arrays, from, to, shrunk[n], worker * unitsPerTile);
      }
      if ((unpolled += workPerTile) > WORK_PER_POLL) {
        unpolled = 0;
        Workers.poll();
      }
    }
  }
}
