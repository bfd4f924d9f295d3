"""The child process of `depth.check`: parse a program, and print the error if there is one."""

import json
import sys

from kshim.ir.opencl.parser import parse_unchecked
from kshim.ir.source import SourceError

if __name__ == "__main__":
    try:
        _ = parse_unchecked(*json.load(sys.stdin)).nodes
    except SourceError as error:
        print(json.dumps(error.args))
