package dev.jgraph.engine.simd;

/**
 * The windows under one line of results. Tap t of window i is the {@code channels} floats from
 * {@code i * step + taps[t]} on. The taps are listed, and so added up, column by column.
 *
 * @param filterRows for each tap, which row of a filter belongs to it
 * @param is3x3 whether a window is three lines by three adjacent pixels
 */
public record Line(
    float[] data, int count, int step, int[] taps, int[] filterRows, int channels, boolean is3x3) {}
