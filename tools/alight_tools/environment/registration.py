"""Tells Gymnasium of the environment, without making every command import Gymnasium."""

import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

MAX_EPISODE_STEPS = 450  # the paper's 90 s


def register_with_gymnasium() -> None:
    """Now, or as soon as Gymnasium is imported. `gymnasium.make` does not run a package that is already loaded."""
    if gymnasium := sys.modules.get("gymnasium"):
        _register(gymnasium)
    else:
        sys.meta_path.insert(0, _Finder())


def _register(gymnasium: ModuleType) -> None:
    gymnasium.register(
        "Alight/Landing-v0",
        entry_point="alight_tools.environment.single:LandingEnv",
        vector_entry_point="alight_tools.environment.vector:LandingVectorEnv",
        max_episode_steps=MAX_EPISODE_STEPS,
    )


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "gymnasium" else None
        if spec and spec.origin:
            spec.loader = _RegisteringLoader(name, spec.origin)
        return spec


class _RegisteringLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _register(module)
