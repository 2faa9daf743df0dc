"""The paper's task as a Gymnasium environment. docs/environment.md describes it."""
