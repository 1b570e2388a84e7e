"""Op types of our own for classical machine learning, which TensorFlow lacks."""
