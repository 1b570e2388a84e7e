package dev.jgraph;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Each public member of TensorFlow Java 1.15 has one here that its callers can use unchanged. */
class PortabilityTest {
  private static final String THEIRS = "org.tensorflow";
  private static final List<String> OUT_OF_SCOPE =
      List.of(
          "EagerSession",
          "Server",
          "op.annotation",
          "op.SummaryOps",
          "loadLibrary",
          "Output.tensor()",
          "op.Ops.create()",
          "Session$Runner(");

  private static Class<?> ours(Class<?> theirs) {
    try {
      return theirs.isPrimitive()
          ? theirs
          : Class.forName(
              theirs.getName().replace(THEIRS, "dev.jgraph"), false, Graph.class.getClassLoader());
    } catch (ClassNotFoundException absent) {
      return null;
    }
  }

  private static Stream<Executable> members(Class<?> type) {
    return Stream.<Executable>concat(
            Arrays.stream(type.getMethods()), Arrays.stream(type.getConstructors()))
        .filter(member -> !member.isSynthetic());
  }

  private static boolean serves(Executable our, Executable their) {
    boolean alike =
        our.getName().equals(their.getName().replace(THEIRS, "dev.jgraph"))
            && our.getParameterCount() == their.getParameterCount()
            && our.isVarArgs() == their.isVarArgs();
    for (int k = 0; alike && k < our.getParameterCount(); k++) {
      Class<?> given = ours(their.getParameterTypes()[k]);
      alike = given != null && our.getParameterTypes()[k].isAssignableFrom(given);
    }
    return alike
        && !(their instanceof Method method
            && !ours(method.getReturnType()).isAssignableFrom(((Method) our).getReturnType()));
  }

  /** An op that jgraph does not run has no class here. */
  private static boolean isForALackingOp(Executable their) {
    return their instanceof Method method
        && method.getReturnType().getName().startsWith(THEIRS + ".op.")
        && ours(method.getReturnType()) == null
        && !method.getReturnType().getName().endsWith("$Options");
  }

  @Test
  void everyMemberIsHere() throws Exception {
    List<String> missing = new ArrayList<>();
    int compared = 0;
    try (JarFile jar =
        new JarFile(
            Path.of(
                    org.tensorflow.Shape.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI())
                .toFile())) {
      for (String file :
          jar.stream()
              .map(entry -> entry.getName())
              .filter(name -> name.endsWith(".class"))
              .toList()) {
        Class<?> theirs =
            Class.forName(
                file.replace(".class", "").replace('/', '.'), false, getClass().getClassLoader());
        Class<?> ours = ours(theirs);
        if (!Modifier.isPublic(theirs.getModifiers())
            || (ours == null && theirs.getPackageName().startsWith(THEIRS + ".op."))) {
          continue;
        }
        if (ours == null
            || ours.getTypeParameters().length != theirs.getTypeParameters().length
            || !Arrays.stream(theirs.getInterfaces())
                .allMatch(each -> ours(each).isAssignableFrom(ours))) {
          missing.add(theirs.toGenericString());
          continue;
        }
        compared++;
        members(theirs)
            .filter(
                their ->
                    !isForALackingOp(their) && members(ours).noneMatch(our -> serves(our, their)))
            .forEach(their -> missing.add(their.toString()));
      }
    }
    missing.removeIf(member -> OUT_OF_SCOPE.stream().anyMatch(member::contains));
    assertEquals("", String.join("\n", missing));
    assertTrue(compared > 400, "only " + compared + " classes were compared");
  }
}
