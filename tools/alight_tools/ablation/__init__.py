"""The paper's experiments (section V), as settings of the one training path."""
