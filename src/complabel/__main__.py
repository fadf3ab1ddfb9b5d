import sys

from complabel.cli import main

sys.exit(main())
