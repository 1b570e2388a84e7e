import numpy as np
import pytest
from ops.nn.checks import BOTH_ENDS
from oracle import check, check_fails, sample, tf

raw = tf.raw_ops
STEPS, BATCH, WIDTH, CELLS = 4, 2, 3, 5
LSTM = {
    "cs_prev": (BATCH, CELLS),
    "h_prev": (BATCH, CELLS),
    "w": (WIDTH + CELLS, 4 * CELLS),
    **dict.fromkeys(("wci", "wcf", "wco"), (CELLS,)),
    "b": (4 * CELLS,),
}
GRU = {
    "x": (BATCH, WIDTH),
    "h_prev": (BATCH, CELLS),
    "w_ru": (WIDTH + CELLS, 2 * CELLS),
    "w_c": (WIDTH + CELLS, CELLS),
    "b_ru": (2 * CELLS,),
    "b_c": (CELLS,),
}
SEQUENCE = {"x": (STEPS, BATCH, WIDTH), **LSTM}


def case(op, shapes, picked=None, **attrs):
    def build(*tensors):
        results = op(**dict(zip(shapes, tensors, strict=True)), **attrs)
        return [results[k] for k in picked or range(len(results))]

    return build, *(sample(shape, low=-1, high=1, seed=seed) for seed, shape in enumerate(shapes.values()))


@pytest.mark.parametrize(
    "arguments",
    [
        case(raw.LSTMBlockCell, {"x": (BATCH, WIDTH), **LSTM}),
        case(raw.LSTMBlockCell, {"x": (BATCH, WIDTH), **LSTM}, use_peephole=True, cell_clip=0.5, forget_bias=0.25),
        case(raw.BlockLSTM, SEQUENCE, seq_len_max=np.int64(STEPS), use_peephole=True, cell_clip=-1),
        case(raw.BlockLSTMV2, SEQUENCE, seq_len_max=np.int64(STEPS)),
        # TensorFlow leaves the other results unset after the last step.
        case(raw.BlockLSTM, SEQUENCE, picked=(1, 6), seq_len_max=np.int64(2)),
        case(raw.GRUBlockCell, GRU),
    ],
)
def test_cells(arguments):
    check(*arguments, gradient=False, known=BOTH_ENDS)


def test_misfits():
    check_fails(*case(raw.GRUBlockCell, {**GRU, "b_c": (1,)}), match="b_c")
    check_fails(*case(raw.LSTMBlockCell, {"x": (1, WIDTH), **LSTM}), match="cs_prev")
