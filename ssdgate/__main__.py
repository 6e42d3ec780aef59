import sys

from ssdgate.cli.main import program

sys.exit(program())
