import sys

from cok_agent.cli import main

sys.exit(main())
