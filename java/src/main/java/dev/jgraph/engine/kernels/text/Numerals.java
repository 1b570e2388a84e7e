package dev.jgraph.engine.kernels.text;

import static dev.jgraph.engine.core.EngineException.invalid;
import static dev.jgraph.engine.core.EngineException.require;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.jgraph.engine.core.Budget;
import dev.jgraph.engine.core.DType;
import dev.jgraph.engine.core.EngineException;
import dev.jgraph.engine.core.NdArray;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Pattern;

/** Writes numbers as text and reads them back, as C does. */
final class Numerals {
  private static final int MAX_PRECISION = 10_000;
  private static final int SHOWN_BYTES = 80;
  private static final Pattern DECIMAL =
      Pattern.compile("[+-]?(\\d+(\\.\\d*)?|\\.\\d+)(e[+-]?\\d+)?");
  private static final Pattern HEXADECIMAL =
      Pattern.compile("[+-]?0x([\\da-f]+(\\.[\\da-f]*)?|\\.[\\da-f]+)(p[+-]?\\d+)?");
  private static final Pattern NOT_FINITE = Pattern.compile("[+-]?(inf|infinity|nan(\\(\\w*\\))?)");

  private Numerals() {}

  static NdArray format(NdArray x, String style, long precision) {
    require(style.length() == 1 && "efg".contains(style), "There is no such style of numbers.");
    if (precision < 0 || precision > MAX_PRECISION) {
      throw invalid("The precision must be from 0 to %s, but is %s.", MAX_PRECISION, precision);
    }
    require(!x.dtype.isComplex(), "Complex numbers are written one part at a time.");
    double[] floats = x.dtype.isFloating() ? x.toDoubles() : null;
    return TextKernels.strings(
        x.shape,
        k ->
            (floats == null ? whole(x, k) : signed(floats[k], style, (int) precision))
                .getBytes(ISO_8859_1));
  }

  private static String whole(NdArray x, int k) {
    return x.dtype.isUnsigned() ? Long.toUnsignedString(x.longAt(k)) : Long.toString(x.longAt(k));
  }

  private static String signed(double value, String style, int precision) {
    String sign = Double.doubleToRawLongBits(value) < 0 ? "-" : "";
    if (!Double.isFinite(value)) {
      return sign.concat(Double.isNaN(value) ? "nan" : "inf");
    }
    // Java's own formats round the shortest decimal form, and C rounds the exact value.
    BigDecimal exact = new BigDecimal(Math.abs(value));
    if (style.equals("f")) {
      return sign.concat(exact.setScale(precision, RoundingMode.HALF_EVEN).toPlainString());
    }
    int digits = style.equals("e") ? precision + 1 : Math.max(precision, 1);
    BigDecimal rounded = exact.round(new MathContext(digits, RoundingMode.HALF_EVEN));
    int exponent = rounded.precision() - rounded.scale() - 1;
    if (style.equals("g") && exponent >= -4 && exponent < digits) {
      return sign.concat(rounded.stripTrailingZeros().toPlainString());
    }
    BigDecimal leading = rounded.scaleByPowerOfTen(-exponent);
    leading = style.equals("g") ? leading.stripTrailingZeros() : leading.setScale(precision);
    String mark = (exponent < 0 ? "e-" : "e+") + (Math.abs(exponent) < 10 ? "0" : "");
    return sign + leading.toPlainString() + mark + Math.abs(exponent);
  }

  static NdArray parse(NdArray x, DType dtype) {
    return switch (dtype) {
      case INT32, INT64, UINT32, UINT64 ->
          TextKernels.measured(x, dtype, text -> integer(text, dtype));
      case FLOAT32, FLOAT64 -> {
        double[] values = new double[Budget.admit(x.size, Double.BYTES)];
        Arrays.setAll(values, k -> real(x.stringAt(k), dtype));
        yield NdArray.ofDoubles(dtype, x.shape, values);
      }
      default -> throw invalid("Strings cannot be read as %s.", dtype);
    };
  }

  private static String stripped(byte[] text) {
    int start = 0;
    int stop = text.length;
    while (start < stop && TextKernels.isSpace(text[start])) {
      start++;
    }
    while (start < stop && TextKernels.isSpace(text[stop - 1])) {
      stop--;
    }
    return new String(text, start, stop - start, ISO_8859_1);
  }

  private static long integer(byte[] bytes, DType dtype) {
    String text = stripped(bytes);
    long value;
    try {
      value = dtype.isUnsigned() ? Long.parseUnsignedLong(text) : Long.parseLong(text);
    } catch (NumberFormatException e) {
      throw refused(text, dtype);
    }
    if (dtype.wrap(value) != value) {
      throw refused(text, dtype);
    }
    return value;
  }

  private static double real(byte[] bytes, DType dtype) {
    String text = stripped(bytes).toLowerCase(Locale.ROOT);
    if (DECIMAL.matcher(text).matches()) {
      return dtype == DType.FLOAT32 ? Float.parseFloat(text) : Double.parseDouble(text);
    }
    if (HEXADECIMAL.matcher(text).matches()) {
      return Double.parseDouble(text.contains("p") ? text : text.concat("p0"));
    }
    if (!NOT_FINITE.matcher(text).matches()) {
      throw refused(stripped(bytes), dtype);
    }
    double size = text.contains("nan") ? Double.NaN : Double.POSITIVE_INFINITY;
    return Math.copySign(size, text.startsWith("-") ? -1 : 1);
  }

  private static EngineException refused(String text, DType dtype) {
    String shown =
        new String(text.getBytes(ISO_8859_1), 0, Math.min(text.length(), SHOWN_BYTES), UTF_8);
    return invalid("The string '%s' is not a number of type %s.", shown, dtype);
  }
}
