package dev.jgraph.op;

import dev.jgraph.ExecutionEnvironment;
import dev.jgraph.Graph;
import dev.jgraph.Operand;
import dev.jgraph.OperationBuilder;
import dev.jgraph.Output;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/** Where ops are added, what they are named, and what they must follow. */
public final class Scope {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9.][A-Za-z0-9_.\\-]*");

  private final ExecutionEnvironment env;
  private final String prefix;
  private final String nextName;
  private final Output<?>[] controls;

  /** How often each name has been asked for. Scopes with one prefix share it, and lock it. */
  private final Map<String, Integer> uses;

  /**
   * The outermost scope.
   *
   * @param env the graph to add to
   */
  public Scope(ExecutionEnvironment env) {
    this(Objects.requireNonNull(env, "env"), "", null, new Output<?>[0], new HashMap<>());
  }

  private Scope(
      ExecutionEnvironment env,
      String prefix,
      String nextName,
      Output<?>[] controls,
      Map<String, Integer> uses) {
    this.env = env;
    this.prefix = prefix;
    this.nextName = nextName;
    this.controls = controls;
    this.uses = uses;
  }

  /** {@return the graph that ops are added to} */
  public ExecutionEnvironment env() {
    return env;
  }

  /**
   * A scope whose ops are named under that name, made unique.
   *
   * @param childScopeName a name without slashes
   * @return a new scope
   * @throws IllegalArgumentException if the name is null or not valid
   */
  public Scope withSubScope(String childScopeName) {
    return new Scope(env, makeOpName(childScopeName) + "/", null, controls, new HashMap<>());
  }

  /**
   * A scope whose ops have that name, made unique, in place of their default one.
   *
   * @param opName a name without slashes
   * @return a new scope
   * @throws IllegalArgumentException if the name is null or not valid
   */
  public Scope withName(String opName) {
    return new Scope(env, prefix, checked(opName), controls, uses);
  }

  /**
   * A scope whose ops run after the given ones.
   *
   * @param dependencies tensors whose operations run first
   * @return a new scope
   */
  public Scope withControlDependencies(Iterable<Operand<?>> dependencies) {
    return new Scope(env, prefix, nextName, Operands.asOutputs(dependencies), uses);
  }

  /**
   * A full name that this scope has not given before, and that no operation of the graph has.
   *
   * @param defaultName the name to start from, unless {@link #withName} gave one
   * @return the full name
   * @throws IllegalArgumentException if the name is null or not valid
   */
  public String makeOpName(String defaultName) {
    String base = nextName != null ? nextName : checked(defaultName);
    while (true) {
      int count;
      synchronized (uses) {
        count = uses.merge(base, 1, Integer::sum) - 1;
      }
      String name = prefix + base + (count == 0 ? "" : "_" + count);
      if (!(env instanceof Graph graph) || graph.operation(name) == null) {
        return name;
      }
    }
  }

  /**
   * Adds this scope's control dependencies to the builder, and returns it.
   *
   * @param builder the builder of an operation
   * @return the builder
   */
  public OperationBuilder applyControlDependencies(OperationBuilder builder) {
    for (Output<?> control : controls) {
      builder.addControlInput(control.op());
    }
    return builder;
  }

  private static String checked(String name) {
    if (name == null || !NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "'" + name + "' is not a valid name. It must match " + NAME + ".");
    }
    return name;
  }
}
