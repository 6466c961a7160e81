#!/usr/bin/env bash
# Gradescope runs this once, as root and with a network, to build the image. It is safe to run again.
set -euo pipefail
umask 022
root=$(cd "${AUTOGRADER_ROOT:-/autograder}" && pwd)
runtime="$root/runtime"
uv_version=0.14.1

# The system's python3 belongs to Gradescope's harness. It only fetches uv, which brings a Python of our own.
if ! python3 -m pip --version >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-pip ca-certificates
fi
uv="$runtime/uv-$uv_version/bin/uv"
if [ ! -x "$uv" ]; then
    python3 -m pip install --quiet --no-cache-dir --upgrade --target "$runtime/uv-$uv_version" "uv==$uv_version"
fi

export UV_PYTHON_INSTALL_DIR="$runtime/python" UV_NO_CACHE=1
python="$runtime/venv/bin/python"
if [ ! -x "$python" ]; then
    "$uv" venv --no-project --allow-existing --python "${UV_PYTHON:-3.15}" "$runtime/venv"
fi
# Gradescope has no GPU, and PyTorch's build for one is several GB.
"$uv" pip install --torch-backend cpu --python "$python" --compile-bytecode --requirements "$root/source/requirements.txt"

# Each submission starts from this image, so whatever is cached now is never paid for again.
cd "$root/source"
"$python" -m compileall -q .
if grep -q '^matplotlib==' requirements.txt; then
    MPLCONFIGDIR="$runtime/matplotlib" "$python" -c "import matplotlib.pyplot"
fi
chmod -R a+rX "$runtime"

# Grade the solution, confined as a submission will be. If that fails, the image must not be built.
chmod a+x "$root"
chmod go-rwx "$root/source"
MPLCONFIGDIR="$runtime/matplotlib" "$python" -m autograder.staff.on_gradescope "$root" --prove
