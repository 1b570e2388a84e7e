"""Reverse-mode differentiation. Gradients are ordinary ops, so they can be exported and differentiated."""
