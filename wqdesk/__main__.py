import sys

from wqdesk.cli import main

if __name__ == "__main__":
    sys.exit(main())
