"""Folds zeros that are put around an image into the padding of the convolution that reads it."""

from jgraph.program import Instruction, Subgraph, Value, prims as p
from jgraph.program.primitive import Trait


def fold_padding(body: Subgraph) -> None:
    pads: dict[Value, Instruction] = {}
    for step in body.walk():
        if step.primitive is p.pad:
            pads[step.results[0]] = step
        elif step.primitive.has_trait(Trait.PRODUCT) and step.attrs.get("padding") and step.operands[0] in pads:
            x, paddings, fill = pads[step.operands[0]].operands
            amounts = None if paddings.constant is None else paddings.constant.reshape(-1).tolist()
            if not amounts or len(amounts) != len(step.attrs["padding"]) + 4 or any(amounts[:2] + amounts[-2:]):
                continue
            if fill.constant is not None and fill.constant == 0:
                total = tuple(a + b for a, b in zip(step.attrs["padding"], amounts[2:-2], strict=True))
                step.operands, step.attrs = (x, *step.operands[1:]), {**step.attrs, "padding": total}
