package dev.jgraph.engine.batching;

import static dev.jgraph.engine.batching.Unproven.require;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * An integer, as a constant times some symbols. One symbol is the number of rows. Each other stands
 * for a size that does not depend on the batch, such as the length of a sequence.
 *
 * <p>Those are numbered from 0. The numbers below {@code NAMELESS} are nameless too, but recall a
 * symbol: the odd ones are its {@link #zeroTest}, and the even ones its {@link #unlessZero}.
 */
record Size(long factor, List<Integer> symbols) {
  private static final int ROW_COUNT = -1, NAMELESS = -2, MOST_SYMBOLS = 16;
  static final Size ONE = of(1), ROWS = symbol(ROW_COUNT);

  /** Any integer that does not depend on the batch. Two of these need not be the same. */
  static final Size ANY = symbol(NAMELESS);

  static Size of(long constant) {
    return new Size(constant, List.of());
  }

  static Size symbol(int number) {
    return new Size(1, List.of(number));
  }

  static Size product(List<Size> sizes) {
    return sizes.stream().reduce(ONE, Size::times);
  }

  boolean isConstant() {
    return symbols.isEmpty();
  }

  boolean is(long constant) {
    return isConstant() && factor == constant;
  }

  long constant() {
    require(isConstant());
    return factor;
  }

  /** Whether it is proportional to the number of rows. */
  boolean hasRows() {
    return symbols.contains(ROW_COUNT);
  }

  boolean isNameless() {
    return symbols.stream().anyMatch(symbol -> symbol <= NAMELESS);
  }

  /** Whether it is just one named size, other than the number of rows. */
  boolean isOneSymbol() {
    return factor == 1 && symbols.size() == 1 && symbols.get(0) >= 0;
  }

  /** 1 if this one symbol is 0, and otherwise 0. */
  Size zeroTest() {
    return symbol(NAMELESS - 1 - 2 * symbols.get(0));
  }

  boolean isZeroTest() {
    return factor == 1 && symbols.size() == 1 && isNameless() && symbols.get(0) % 2 != 0;
  }

  /** This one symbol, or any integer if it is 0. ONNX's Reshape treats its sizes so. */
  Size unlessZero() {
    return symbol(NAMELESS - 2 - 2 * symbols.get(0));
  }

  /** What this is, provided that the other is not 0. */
  Size whereNonZero(Size other) {
    return other.symbols.stream()
        .map(Size::symbol)
        .filter(size -> size.isOneSymbol() && size.unlessZero().equals(this))
        .findFirst()
        .orElse(this);
  }

  boolean isSurely(Size other) {
    return equals(other) && !isNameless();
  }

  /** Only whether it is proportional to the number of rows. */
  Size widened() {
    return hasRows() ? ROWS.times(ANY) : ANY;
  }

  /** What holds of both. */
  Size join(Size other) {
    require(hasRows() == other.hasRows());
    return equals(other) ? this : widened();
  }

  Size times(Size other) {
    require(!(hasRows() && other.hasRows()));
    require(Math.abs((double) factor * other.factor) < Long.MAX_VALUE);
    require(symbols.size() + other.symbols.size() <= MOST_SYMBOLS);
    List<Integer> both = Stream.concat(symbols.stream(), other.symbols.stream()).sorted().toList();
    return is(0) || other.is(0) ? of(0) : new Size(factor * other.factor, both);
  }

  /** The quotient, which must be sure to leave no remainder if it involves the rows. */
  Size over(Size divisor) {
    List<Integer> left = new ArrayList<>(symbols);
    boolean divides = divisor.factor > 0 && factor % divisor.factor == 0 && !divisor.isNameless();
    if (divides && divisor.symbols.stream().allMatch(left::remove)) {
      return new Size(factor / divisor.factor, left);
    }
    require(hasRows() == divisor.hasRows());
    return ANY;
  }
}
