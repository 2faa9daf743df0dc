from alight.service import run_as_module
from basestation.service import serve

run_as_module(serve)
