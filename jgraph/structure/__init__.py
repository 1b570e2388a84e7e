"""Makes a graph ready to lower or differentiate: pruned, with stand-ins merged and TF1 frames raised."""
