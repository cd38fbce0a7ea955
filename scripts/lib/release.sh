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

# library_path TARGET: where the extension goes, under addons/sourcemod.
library_path() {
    local folder=extensions suffix=so
    [[ $1 == *32 ]] || folder=extensions/x64
    [[ $1 == linux* ]] || suffix=dll
    echo "$folder/$NAME.ext.$suffix"
}

# stripped_library TARGET: where split_symbols leaves the extension. Its symbols are in FILE.debug.
stripped_library() {
    echo "$(release_dir "$1")/$(basename "$(library_path "$1")")"
}

# split_symbols TARGET
split_symbols() {
    local built stripped
    case $1 in
    linux*) built=$(release_dir "$1")/lib$NAME.so ;;
    windows*) built=$(release_dir "$1")/$NAME.dll ;;
    esac
    stripped=$(stripped_library "$1")
    [[ $built -nt $stripped ]] || return 0
    # Without --preserve-dates, objcopy writes the time into a DLL.
    objcopy --preserve-dates --only-keep-debug "$built" "$stripped.debug"
    objcopy --preserve-dates --strip-all --add-gnu-debuglink="$stripped.debug" "$built" "$stripped.new"
    touch -r "$built" "$stripped.new"
    mv -f "$stripped.new" "$stripped"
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
            cargo "${command[@]}" --quiet --locked --release --package "$2" --target-dir "$SHIP" 9>&-
    )
}
