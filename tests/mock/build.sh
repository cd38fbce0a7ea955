# shellcheck shell=bash disable=SC2034,SC2154 # It shares variables with the script that sources it.
# Builds the mock's parts when they are stale. Sourced by scripts/mock-srcds.

MOCK=$ROOT/tests/mock
OUT=$BUILD/mock/$target
game_library='' vstdlib_library='' sourcemod_library='' neighbours_library=''

is_fresh() {
    [[ -e $1 ]] && [[ -n ${MOCK_NO_REBUILD-} || -z $(find "${@:2}" -type f -newer "$1" -print -quit 2>/dev/null) ]]
}

# refresh STAMP SOURCE... -- COMMAND...: runs the command if a source changed since it last started.
refresh() {
    local stamp=$1 sources=()
    shift
    while [[ $1 != -- ]]; do sources+=("$1") && shift; done
    shift
    is_fresh "$stamp" "${sources[@]}" && return
    mkdir -p "${stamp%/*}"
    {
        flock 8
        is_fresh "$stamp" "${sources[@]}" && return
        touch "$stamp.new"
        # Wine's server may start in there, and must not keep the lock.
        "$@" 8>&- </dev/null >&2
        mv "$stamp.new" "$stamp"
    } 8>"$stamp.lock"
}

build_host() {
    local triple
    triple=$(triple_of "$target")
    "$ROOT/scripts/setup" "$target"
    (cd "$ROOT" && cargo build --quiet --package mock-srcds --example mock-srcds --target "$triple" \
        --target-dir "$BUILD/mock/cargo")
    cp "$BUILD/mock/cargo/$triple/debug/examples/${1##*/}" "$1.new"
    mv "$1.new" "$1"
}

# Sets `host`.
need_host() {
    host=$OUT/mock-srcds
    [[ $target == linux* ]] || host+=.exe
    refresh "$OUT/host.stamp" "$MOCK/host" "$MOCK/Cargo.toml" -- build_host "$host"
}

# compile FILE COMPILER ARGUMENT...: makes a shared library. Later arguments override these flags.
compile() {
    local file=$1 compiler=$2 arch=x86_64 underscore='' name
    local flags=(-std=c++20 -O2 -shared -Wall -Wextra -Wno-invalid-offsetof -fno-exceptions
        -fno-threadsafe-statics -fno-sized-deallocation -fno-strict-aliasing -fno-stack-protector
        -fno-math-errno -ffp-contract=off -msse2 -mfpmath=sse) libraries=()
    [[ $target == *64 ]] || arch=i686 underscore=_
    if [[ $target == linux* ]]; then
        flags+=("-m${target#linux}" -fPIC -fvisibility=hidden "-Wl,-soname,${file##*/}")
        # GCC would otherwise paste a guessed callee in place of each virtual call.
        [[ $compiler == *clang* ]] || flags+=(-fno-devirtualize-speculatively)
    else
        flags+=("--target=$arch-pc-windows-msvc" -fuse-ld=lld -nostdlib -mno-stack-arg-probe
            "-Wl,/noentry,/safeseh:no,/alternatename:??_7type_info@@6B@=${underscore}type_info_vtable")
        for name in msvcrt kernel32; do
            libraries+=("-Wl,$("$arch-w64-mingw32-gcc" "-print-file-name=lib$name.a")")
        done
    fi
    mkdir -p "${file%/*}/new"
    (cd "$MOCK/cpp" && "$compiler" "${flags[@]}" "${@:3}" runtime.cpp "${libraries[@]}" -o "${file%/*}/new/${file##*/}")
    mv "${file%/*}/new/${file##*/}" "$file"
}

# need_library VARIABLE NAME COMPILER ARGUMENT...: sets the variable to the library's path.
# Each command line has a folder of its own.
need_library() {
    local key
    key=$(cksum <<<"${*:2}")
    printf -v "$1" %s "$OUT/${1%_library}-${key%% *}/$2"
    refresh "${!1}.stamp" "$MOCK/cpp" "$MOCK/build.sh" -- compile "${!1}" "${@:3}"
}

# pick LINUX WINDOWS: sets `picked`.
pick() {
    if [[ $target == linux* ]]; then picked=$1; else picked=$2; fi
}

pick g++ clang++
default_compiler=$picked
game_macro=${game^^}
layout=("-DGAME=${game_macro/-/_}" "-DEXTRA_VIRTUALS=${MOCK_EXTRA_VIRTUALS:-0}" "-DMOVE_DATA_SHIFT=${MOCK_MOVE_DATA_SHIFT:-0}"
    "-DEXTRA_ARGUMENTS=${MOCK_EXTRA_ARGUMENTS:-0}" "-DNO_BOOST=${MOCK_NO_BOOST:-0}")
case ${MOCK_ENGINE-} in
'') engine=-DOTHER_ENGINE=0 ;;
other) engine=-DOTHER_ENGINE=1 ;;
*) die "MOCK_ENGINE must be 'other', or unset" ;;
esac

# Sets `game_library`, and `game_path`, which is its place in a game folder.
need_game() {
    local compiler=${MOCK_CXX:-$default_compiler} is_csgo=0
    local flags=("-O${MOCK_OPT:-2}" "${layout[@]}" "$engine" "-DINLINE_STEP=${MOCK_INLINE_STEP:-0}")
    [[ $game != csgo ]] || is_csgo=1
    case $game-$target in
    csgo-linux32) game_path=bin/server.so ;;
    *-linux32) game_path=bin/server_srv.so ;;
    *-linux64) game_path=bin/linux64/server_srv.so ;;
    *-windows32) game_path=bin/server.dll ;;
    *-windows64) game_path=bin/x64/server.dll ;;
    esac
    [[ $target == linux* || $compiler == *clang* ]] || die "MOCK_CXX: only clang++ has the MSVC ABI"
    ((${MOCK_MOVE_DATA_SHIFT:-0} % 4 == 0)) || die "MOCK_MOVE_DATA_SHIFT must be a multiple of 4"
    if [[ $target == linux* ]]; then
        [[ ${MOCK_STRIP:-$is_csgo} == 0 ]] || flags+=(-s)
        [[ ${MOCK_MOVE_DATA_ON_HEAP:-0} == 0 ]] || flags+=(-DMOVE_DATA_ON_HEAP)
        [[ ${MOCK_PIC:-1} != 0 ]] || flags+=(-fno-pic -fno-builtin-bcmp "-Wl,-z,notext")
        # That is the only way to put code that is not PIC into a 64-bit shared object.
        [[ ${MOCK_PIC:-1}-$target != 0-linux64 ]] || flags+=(-mcmodel=large)
    fi
    if [[ ${MOCK_STACK_ALIGNMENT-} == 4 ]]; then
        [[ $target == *32 ]] || die "MOCK_STACK_ALIGNMENT=4 needs a 32-bit target"
        flags+=(-DSTACK_ALIGNMENT=4)
        if [[ $compiler == *clang* ]]; then flags+=(-mstack-alignment=4); else flags+=(-mpreferred-stack-boundary=2); fi
    fi
    [[ ${MOCK_DISGUISE:-0} == 0 ]] || flags+=(-DDISGUISE)
    [[ ${MOCK_PADDING:-0} == 0 ]] || flags+=("-DPADDING=$MOCK_PADDING" game/padding.S)
    need_library game_library "${game_path##*/}" "$compiler" "${flags[@]}" game/{world,tick,slide,exports}.cpp
}

# Sets `vstdlib_library`, `sourcemod_library` and `neighbours_library`.
need_engine() {
    local convar=(-DIS_CSGO=0) name=libvstdlib_srv.so
    [[ $game != csgo ]] || convar=(-DIS_CSGO=1 "-DOLD_CONVAR=${MOCK_OLD_CONVAR:-0}") name=libvstdlib.so
    pick "$name" vstdlib.dll
    need_library vstdlib_library "$picked" "$default_compiler" "${convar[@]}" "$engine" vstdlib/{convar,cvar}.cpp
    local version=("-DMINOR=$sourcemod_minor" "-DBUILD=$sourcemod_build" "-DMOVED_SLOTS=${MOCK_MOVED_SLOTS:-0}")
    # Each method keeps a symbol of its own.
    [[ $target != linux* ]] || version+=(-fno-ipa-icf)
    pick sourcemod.logic.so sourcemod.logic.dll
    need_library sourcemod_library "$picked" "$default_compiler" "${version[@]}" sourcemod/{core,players,forwards,plugins}.cpp
    # A 64-bit DLL lands within a jump of the game only if it asks to.
    [[ $target != windows64 ]] || layout+=("-Wl,/base:0x190000000")
    [[ $target != linux* ]] || layout+=(-fexceptions)
    pick server.so server.dll
    need_library neighbours_library "$picked" "$default_compiler" "${layout[@]}" neighbours.cpp
}

need_extension() {
    refresh "$OUT/extension.stamp" "$ROOT"/{src,crates/{movement,formats,finder},gamedata,scripting,Cargo.toml,Cargo.lock,build.rs} \
        "$ROOT"/scripts/{build,lib} -- "$ROOT/scripts/build" "$target"
    [[ -d $BUILD/stage/$target/addons ]] || "$ROOT/scripts/build" "$target"
}
