# shellcheck shell=bash disable=SC2034 # The variables are for the scripts that source this.
# Paths, tools and target names that every script shares.

ROOT=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd -P)
BUILD=$ROOT/target
TOOLS=$BUILD/tools
ALL_TARGETS=(linux32 linux64 windows32 windows64)

export PATH=$TOOLS/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin

export WINEPREFIX=$BUILD/wine
export WINEDEBUG=${WINEDEBUG:--all}
# No Mono, Gecko, desktop menus or crash dialog.
export WINEDLLOVERRIDES='mscoree,mshtml=;winemenubuilder.exe=d;winedbg.exe=d'
export CARGO_TARGET_I686_PC_WINDOWS_GNU_RUNNER=wine
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

triple_of() {
    case $1 in
    linux32) echo i686-unknown-linux-gnu ;;
    linux64) echo x86_64-unknown-linux-gnu ;;
    windows32) echo i686-pc-windows-gnu ;;
    windows64) echo x86_64-pc-windows-gnu ;;
    *) die "unknown target '$1'; the targets are: ${ALL_TARGETS[*]}" ;;
    esac
}

# Waits for the named lock, and holds it on descriptor 9 until the script ends.
take_lock() {
    mkdir -p "$BUILD"
    exec 9>"$BUILD/$1.lock"
    flock 9
}
