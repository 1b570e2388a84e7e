package dev.jgraph.spark;

import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * What input_file_name(), input_file_block_start() and input_file_block_length() give. Spark keeps
 * it with the thread and not with the row, so code that reads ahead must put it back for each row.
 */
record FileBlock(UTF8String path, long start, long length) {
  static FileBlock current() {
    return new FileBlock(
        InputFileBlockHolder.getInputFilePath(),
        InputFileBlockHolder.getStartOffset(),
        InputFileBlockHolder.getLength());
  }

  /** Spark makes a new path object for each block, so one quick comparison tells if it moved on. */
  static FileBlock current(FileBlock last) {
    return InputFileBlockHolder.getInputFilePath() == last.path ? last : current();
  }

  void restore() {
    if (start < 0) {
      InputFileBlockHolder.unset();
    } else {
      InputFileBlockHolder.set(path.toString(), start, length);
    }
  }
}
