package dev.jgraph.engine.simd;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;

/**
 * Runs the tests of the loops at the 512 bits of AVX-512, on any processor. The Vector API computes
 * a species that the processor lacks in plain Java.
 */
class WideVectorsTest {
  @Test
  void loopsGiveTheSameBits() throws Exception {
    Class<?> checks = new WideningLoader().loadClass(Checks.class.getName());
    assertEquals(16, ((Callable<?>) checks.getConstructor().newInstance()).call());
  }

  /** Gives the number of lanes that it ran with. */
  public static final class Checks implements Callable<Integer> {
    @Override
    public Integer call() {
      for (boolean isFloat : new boolean[] {true, false}) {
        new MultiplierTest().panels(isFloat);
        new MultiplierTest().dotProducts(isFloat);
      }
      new MultiplierTest().packingKeepsTheElements();
      new WindowLoopsTest().windows();
      new WindowLoopsTest().winogradsChangesOfBasis();
      new SoftmaxLoopsTest().rowsOfAnySpread();
      return new FloatTiles().lanes();
    }
  }

  /** Loads this package anew, with another species named in each class's pool of constants. */
  private static final class WideningLoader extends ClassLoader {
    WideningLoader() {
      super(WideVectorsTest.class.getClassLoader());
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      if (!name.startsWith(WideVectorsTest.class.getPackageName())) {
        return super.loadClass(name, resolve);
      }
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : findClass(name);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      try (InputStream file = getResourceAsStream(name.replace('.', '/') + ".class")) {
        byte[] bytes =
            new String(file.readAllBytes(), ISO_8859_1)
                .replace(constant("SPECIES_PREFERRED"), constant("SPECIES_512"))
                .getBytes(ISO_8859_1);
        return defineClass(name, bytes, 0, bytes.length);
      } catch (IOException unreadable) {
        throw new ClassNotFoundException(name, unreadable);
      }
    }

    /** A class file puts a name's length before it. */
    private static String constant(String name) {
      return (char) name.length() + name;
    }
  }
}
