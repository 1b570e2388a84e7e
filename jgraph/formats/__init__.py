"""TensorFlow's file formats: GraphDef, SavedModel, MetaGraph and checkpoints."""
