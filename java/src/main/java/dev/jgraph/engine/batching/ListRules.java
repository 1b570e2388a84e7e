package dev.jgraph.engine.batching;

import static dev.jgraph.engine.batching.Unproven.require;

import dev.jgraph.engine.batching.Fact.Items;
import dev.jgraph.engine.batching.Fact.Tensor;
import java.util.ArrayList;
import java.util.List;

/** The rules of the lists in which loops keep their inputs and outputs. */
final class ListRules {
  private ListRules() {}

  static Fact apply(String primitive, Operands in) {
    return switch (primitive) {
      case "list_new" -> {
        in.requireSharedFrom(1);
        yield new Items(unsetItem(in, 0));
      }
      case "list_unstack" -> {
        Tensor x = in.data(0);
        require(x.rowAxis() != 0 && x.rank() > 0);
        yield new Items(Fact.join(Tensor.of(x.shape().subList(1, x.rank())), unsetItem(in, 1)));
      }
      case "list_push" -> with(items(in), in.data(1));
      case "list_add" -> Fact.join(items(in), in.get(1));
      case "list_set" -> {
        require(in.get(1).isShared());
        yield with(items(in), in.data(2));
      }
      case "list_resize" -> {
        in.requireSharedFrom(1);
        yield items(in);
      }
      case "list_length" -> {
        items(in);
        yield Tensor.of(List.of());
      }
      case "list_get" -> item(in);
      case "list_gather" -> {
        List<Size> shape = new ArrayList<>(List.of(Size.product(in.tensor(1).sizes())));
        shape.addAll(item(in).sizes());
        yield Tensor.of(shape);
      }
      default -> throw new Unproven();
    };
  }

  private static Items items(Operands in) {
    require(in.get(0) instanceof Items);
    return (Items) in.get(0);
  }

  /** An item's elements are not followed, since those of an unset item differ from them. */
  private static Fact with(Items items, Tensor item) {
    return Fact.join(items, new Items(new Tensor(item.shape(), null)));
  }

  private static Tensor item(Operands in) {
    Fact item = Fact.join(items(in).item(), unsetItem(in, 2));
    require(in.get(1).isShared() && item instanceof Tensor);
    return (Tensor) item;
  }

  /** An item that is not set reads as zeros of this shape. Null if the other items decide it. */
  private static Tensor unsetItem(Operands in, int position) {
    List<Size> sizes = in.tensor(position).elements();
    boolean isFixed =
        sizes != null && sizes.stream().allMatch(size -> size.isConstant() && !size.is(-1));
    if (!isFixed && in.get(position).isShared()) {
      return null;
    }
    return Tensor.of(
        in.integers(position).stream().map(size -> size.is(-1) ? Size.ANY : size).toList());
  }
}
