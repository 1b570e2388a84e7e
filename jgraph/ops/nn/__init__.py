"""Neural network layers: activations, convolutions, pools, normalizations, losses and recurrent cells."""

from jgraph.ops.nn import (
    activations,
    average_pools,
    batch_norms,
    biases,
    convolution_functions,
    convolutions,
    decoding,
    image_patches,
    max_pools,
    normalization,
    probabilities,
    ranking,
    recurrent,
)
from jgraph.ops.nn.activations import *
from jgraph.ops.nn.average_pools import *
from jgraph.ops.nn.biases import *
from jgraph.ops.nn.convolution_functions import *
from jgraph.ops.nn.image_patches import *
from jgraph.ops.nn.max_pools import *
from jgraph.ops.nn.normalization import *
from jgraph.ops.nn.probabilities import *
from jgraph.ops.nn.ranking import *

__all__: list[str] = []
__all__ += activations.__all__
__all__ += average_pools.__all__
__all__ += biases.__all__
__all__ += convolution_functions.__all__
__all__ += image_patches.__all__
__all__ += max_pools.__all__
__all__ += normalization.__all__
__all__ += probabilities.__all__
__all__ += ranking.__all__
