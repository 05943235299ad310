# shellcheck shell=sh disable=SC2034
# Read by the other scripts: what Python is called, and where .venv keeps its programs.
case $(uname -s) in
    MINGW* | MSYS*) python=python bin=.venv/Scripts ;;
    *) python=python3 bin=.venv/bin ;;
esac
