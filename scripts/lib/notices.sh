# shellcheck shell=bash
# Gathers the licences of everything that is linked into a release. Source env.sh first.

# Prints "NAME vVERSION|LICENCE|REPOSITORY" for each outside crate that the triples link.
linked_crates() {
    cargo tree --quiet --locked --package nojump_boost_fix --package nojump "${@/#/--target=}" \
        --edges normal,no-proc-macro --prefix none --no-dedupe --format '{p}|{l}|{r}' |
        grep -v -e '^[^|]* (/' -e '^$' | sort -u
}

heading() {
    printf '\n==== %s ====\n\n' "$1"
}

# crate_notices TRIPLE...
crate_notices() {
    local crates manifests crate licence repository manifest files file
    crates=$(linked_crates "$@")
    manifests=$(cargo metadata --quiet --locked --format-version 1 "${@/#/--filter-platform=}" |
        grep -oP '"manifest_path":"\K[^"]*')
    while IFS='|' read -r crate licence repository; do
        manifest=$(grep -F "/${crate/ v/-}/Cargo.toml" <<<"$manifests") ||
            die "cannot find the source of $crate"
        heading "$crate ($licence) $repository"
        mapfile -t files < <(find "${manifest%/*}" -maxdepth 1 -type f -regextype posix-extended \
            -iregex '.*/(licen[sc]e|copying|copyright|notice)[^/]*' | sort)
        if ((${#files[@]} == 0)); then
            # The crate was published without its licence's text.
            [[ $licence == *MIT* ]] || die "$crate has no licence file, and is not under MIT"
            sed -n '/^authors = /{:a;/]/!{N;ba};p}' "$manifest"
            grep -ihs -m 1 copyright "${manifest%/*}/src/lib.rs" || true
            files=("$(rust_documents)/licenses/MIT.txt")
        fi
        for file in "${files[@]}"; do cat "$file" && echo; done
    done <<<"$crates"
}

rust_documents() {
    echo "$(rustc --print sysroot)/share/doc/rust"
}

# runtime_notices SYSTEM: what the linker adds.
runtime_notices() {
    local zig mingw=/usr/share/doc/mingw-w64-common/copyright
    if [[ $1 == linux ]]; then
        zig=("$TOOLS"/venv/lib/python*/site-packages/ziglang)
        heading "Zig's compiler runtime" && cat "${zig[0]}/LICENSE"
        heading "LLVM libunwind" && cat "${zig[0]}/lib/libunwind/LICENSE.TXT"
    else
        heading "MinGW-w64 runtime https://www.mingw-w64.org"
        cat "$mingw" || echo "${0##*/}: the archive lacks MinGW-w64's licence text" >&2
    fi
}

# write_notices SYSTEM FOLDER
write_notices() {
    mkdir -p "$2"
    cp "$ROOT/LICENSE" "$2/LICENSE.txt"
    cp "$(rust_documents)/COPYRIGHT-library.html" "$2/RUST-STANDARD-LIBRARY.html"
    {
        echo "NoJump Boost Fix and the nojump tool contain the following software."
        crate_notices "$(triple_of "${1}32")" "$(triple_of "${1}64")"
        runtime_notices "$1"
    } >"$2/THIRD-PARTY.txt"
}
