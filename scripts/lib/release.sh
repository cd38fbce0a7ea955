# shellcheck shell=bash disable=SC2034 # NAME is for the scripts that source this.
# Builds what ships. Source env.sh first.

NAME=nojump_boost_fix
GLIBC_FLOOR=2.17
# Plain `cargo build --release` links against this machine's glibc, so it must not share a folder.
SHIP=$BUILD/ship

# release_dir TARGET: where build_release leaves its files.
release_dir() {
    echo "$SHIP/$(triple_of "$1")/release"
}

# build_release TARGET PACKAGE
build_release() {
    local triple command flags
    triple=$(triple_of "$1")
    flags=(
        "--remap-path-prefix=$ROOT=nojump"
        "--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo"
        "--remap-path-prefix=$(rustc --print sysroot)=rust"
    )
    case $1 in
    linux*) command=(zigbuild --target "$triple.$GLIBC_FLOOR") ;;
    windows*)
        command=(build --target "$triple")
        flags+=("-Clink-arg=-Wl,--no-insert-timestamp")
        ;;
    esac
    (
        cd "$ROOT" || exit
        # The encoded form allows blanks in paths, and overrides the caller's RUSTFLAGS.
        IFS=$'\x1f'
        CARGO_ENCODED_RUSTFLAGS="${flags[*]}" CARGO_ZIGBUILD_PYTHON_PATH=$TOOLS/venv/bin/python3 \
            cargo "${command[@]}" --quiet --release --package "$2" --target-dir "$SHIP" 9>&-
    )
}
