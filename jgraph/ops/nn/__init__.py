"""Neural network layers: activations, convolutions, pools, normalizations, losses and recurrent cells."""
