"""MaxCompute."""
