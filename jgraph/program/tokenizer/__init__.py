"""The reference engine's tokenizer. It runs the messages that protos/tokenizer.proto describes."""
