"""An autograder for programming homeworks, which keeps student code out of the process that scores it."""

import os
import sys

# This file must stay readable by old Pythons, so that they get this far.
if sys.version_info < (3, 12):  # noqa: UP036
    sys.stderr.write(f"This is Python {sys.version.split()[0]}. Please use Python 3.12, as Gradescope does.\n")
    sys.exit(2)

# The arrays are tiny, so BLAS threads only cost time. NumPy reads these when it is first imported.
ONE_BLAS_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
os.environ.update(ONE_BLAS_THREAD)
