# shellcheck shell=bash
# Sourced by the scripts beside it: a scratch folder outside the checkout, and new environments in it.
set -euo pipefail

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

tools=$checkout/.venv-packaging
if [ ! -x "$tools/bin/uv" ]; then
    python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet abi3audit auditwheel patchelf uv
fi
PATH=$tools/bin:$PATH

# Every lower bound in pyproject.toml as an exact version.
oldest=$scratch/oldest.txt
grep -oE '"[A-Za-z0-9_-]+>=[0-9.]+"' "$checkout/pyproject.toml" | sed 's/"//g; s/>=/==/' > "$oldest"

# enter NAME [PYTHON_VERSION]: make a new environment and activate it.
enter() {
    local version=${2:-3.11}
    # uv looks on PATH, where pyenv's shims answer only for the version that is selected.
    PYENV_VERSION=$version uv venv --quiet --python "$version" "$scratch/$1"
    # shellcheck source=/dev/null
    source "$scratch/$1/bin/activate"
}
