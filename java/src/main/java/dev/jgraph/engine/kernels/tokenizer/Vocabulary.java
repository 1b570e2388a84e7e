package dev.jgraph.engine.kernels.tokenizer;

import static dev.jgraph.engine.kernels.tokenizer.Message.check;

import java.util.Arrays;

/**
 * Tokens in a trie of bytes. Its nodes are numbered level by level, so that each node's children
 * lie together, and it needs only three arrays.
 */
final class Vocabulary {
  static final int ROOT = 0;
  static final int NONE = -1;

  /** Each token's id, by its position in the message. */
  final int[] ids;

  /** The most bytes that a token has. */
  final int longest;

  /** The children of node k are the nodes from {@code children[k]} to {@code children[k + 1]}. */
  private final int[] children;

  /** The byte that leads to each node. */
  private final byte[] labels;

  private final int[] positions;
  private final int[] rootChildren = new int[256];

  Vocabulary(Message message, boolean isText) {
    Strings tokens = new Strings(message.message(1), isText);
    ids = message.integers(2);
    check(ids.length == tokens.count() && Message.isWithin(ids, 0, Integer.MAX_VALUE));
    int most = 0;
    for (int k = 0; k < ids.length; k++) {
      most = Math.max(most, tokens.length(k));
    }
    longest = most;

    // A token adds a node to each level beyond the prefix that it shares with the token before it.
    int[] shared = new int[ids.length];
    int[] free = new int[longest + 2];
    for (int k = 0; k < ids.length; k++) {
      shared[k] = sharedPrefix(tokens, k);
      for (int level = shared[k]; level < tokens.length(k); level++) {
        free[level + 1]++;
      }
    }
    free[0] = ROOT + 1;
    for (int level = 1; level < free.length; level++) {
      free[level] += free[level - 1];
    }
    int nodes = free[longest];
    children = new int[nodes + 1];
    labels = new byte[nodes];
    positions = new int[nodes];
    Arrays.fill(positions, NONE);
    children[ROOT] = ROOT + 1;
    children[nodes] = nodes;
    for (int k = 0; k < ids.length; k++) {
      positions[addNodes(tokens, k, shared[k], free)] = k;
    }
    Arrays.fill(rootChildren, NONE);
    for (int node = children[ROOT]; node < children[ROOT + 1]; node++) {
      rootChildren[labels[node] & 0xFF] = node;
    }
  }

  /** Also checks that the token comes after the one before it. */
  private static int sharedPrefix(Strings tokens, int index) {
    byte[] data = tokens.data;
    int before = tokens.bounds[Math.max(index - 1, 0)], start = tokens.bounds[index];
    int shared = 0, length = tokens.length(index);
    while (before + shared < start
        && shared < length
        && data[before + shared] == data[start + shared]) {
      shared++;
    }
    check(shared < length);
    check(
        before + shared == start || (data[before + shared] & 0xFF) < (data[start + shared] & 0xFF));
    return shared;
  }

  /** Returns the token's last node. {@code free} holds the next unused node of each level. */
  private int addNodes(Strings tokens, int index, int shared, int[] free) {
    int node = ROOT;
    for (int level = shared; level < tokens.length(index); level++) {
      node = free[level]++;
      labels[node] = tokens.data[tokens.bounds[index] + level];
      children[node] = free[level + 1];
    }
    return node;
  }

  /** The node after one more byte, or NONE. */
  int child(int node, byte label) {
    if (node == ROOT) {
      return rootChildren[label & 0xFF];
    }
    for (int low = children[node], high = children[node + 1]; low < high; ) {
      int middle = low + high >>> 1;
      if (labels[middle] == label) {
        return middle;
      } else if ((labels[middle] & 0xFF) < (label & 0xFF)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return NONE;
  }

  /** The position of the token that ends at a node, or NONE. */
  int positionAt(int node) {
    return positions[node];
  }

  /** The node that those bytes lead to from the root, or NONE. */
  int nodeOf(byte[] text, int from, int to) {
    int node = ROOT;
    for (int at = from; at < to && node != NONE; at++) {
      node = child(node, text[at]);
    }
    return node;
  }

  /** The id of the token that is those bytes, or NONE. */
  int idOf(byte[] text, int from, int to) {
    int node = nodeOf(text, from, to);
    return node == NONE || positions[node] == NONE ? NONE : ids[positions[node]];
  }

  /** A token that was found in a text, and where it ends there. */
  record Match(int position, int stop) {}

  /** The longest token that goes on from a node with at least one of those bytes, or null. */
  Match longestMatch(int node, byte[] text, int from, int to) {
    int position = NONE, stop = from;
    for (int at = from; at < to && node != NONE; ) {
      node = child(node, text[at++]);
      if (node != NONE && positions[node] != NONE) {
        position = positions[node];
        stop = at;
      }
    }
    return position == NONE ? null : new Match(position, stop);
  }
}
