import sys

from ssdgate.cli.main import main

sys.exit(main())
