"""Programs: values, primitives, instructions and the `.jgm` file."""
