"""An autograder for programming homeworks, which keeps student code out of the process that scores it."""

import os

# The arrays are tiny, so BLAS threads only cost time. NumPy reads these when it is first imported.
ONE_BLAS_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
os.environ.update(ONE_BLAS_THREAD)
