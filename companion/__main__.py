from alight.service import run_as_module
from companion.service import serve

run_as_module(serve)
