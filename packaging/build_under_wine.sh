#!/usr/bin/env bash
# Builds the Windows zip file and installer on Linux, tests them under Wine, and leaves them in dist/windows.
# Given release 1.1's installer or its commit, it also installs over that: build_under_wine.sh [SETUP.exe | COMMIT]
# Needs root on Debian, Python and micromamba. What it downloads is kept in $WQDESK_WINE_CACHE for the next run.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
cache=${WQDESK_WINE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/wqdesk-wine}
debian=$cache/debian python=$cache/python work=$cache/work out=$root/dist/windows
sources=(build.spec docs packaging resources wqdesk)

stage() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }

# Runs a step unless it last ran to its end with the same words.
once() {
    [ "$(cat "$cache/$1.done" 2>/dev/null)" = "$*" ] && return
    rm -f "$cache/$1.done"
    "$@"
    echo "$*" >"$cache/$1.done"
}

# In namespaces of its own, so that no mount and no process of Wine's outlasts the command.
in_debian() {
    unshare --mount --pid --fork --kill-child sh -ec '
        mkdir -p "$0/python" "$0/work"
        mount --bind "$0/../python" "$0/python"
        mount --bind "$0/../work" "$0/work"
        mount --rbind /dev "$0/dev"
        mount -t proc proc "$0/proc"
        mount -t tmpfs tmp "$0/tmp"
        chroot "$0" "$@"' "$debian" "$@"
}

# Windows Python needs pipes, not files, for its standard streams.
in_wine() {
    in_debian env -i -C /work HOME=/root USER=root LANG=C.UTF-8 PATH=/usr/bin PYTHONUTF8=1 \
        WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree=;mshtml=' WINEPATH='Z:\python;Z:\python\Library\bin' \
        xvfb-run --auto-servernum --server-args '-screen 0 1366x768x24' \
        bash -o pipefail -c ': | wine "$@" 2>&1 | cat; status=$?; wineserver -k; wineserver -w; exit $status' wine "$@"
}

# Debian 12's Wine 8 cannot run Qt, so Wine 10 comes from Debian 13, from the mirror that apt already uses.
make_debian() {
    local mirror
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    rm -rf --one-file-system "$debian" "$cache/make_prefix.done"
    unshare --mount debootstrap --variant=minbase trixie "$debian" "${mirror:?apt has no Debian mirror}" >/dev/null
    apt-config dump --format '%f "%v";%n' Acquire::http Acquire::https >"$debian/etc/apt/apt.conf.d/host"
    in_debian apt-get -qq update
    in_debian env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@" >/dev/null
    in_debian apt-get clean
}

make_python() {
    rm -rf "$python" "$cache/make_prefix.done"
    CONDA_PKGS_DIRS=$cache/conda micromamba create -y -q -p "$python" --platform win-64 -c conda-forge "$1"
    # This holds only pip and its like, and Wine could take it for Lib.
    rm -rf "${python:?}/lib"
    local record name
    for record in "$python"/conda-meta/{bzip2,libexpat,libffi,liblzma,libsqlite,libzlib,openssl,vc14_runtime}-*.json; do
        name=$(basename "$record" .json)
        mkdir -p "$python/licences/$name"
        find "$cache/conda" -type f -path "*/$name/info/licenses/*" -exec cp -t "$python/licences/$name" {} +
    done
    # pip would read the lock's markers for this system, where uv can read them for another.
    python3 -m venv --clear "$cache/uv"
    "$cache/uv/bin/pip" install --quiet uv
    "$cache/uv/bin/uv" pip install --quiet --python "$cache/uv/bin/python" --python-version 3.11 \
        --python-platform x86_64-pc-windows-msvc --target "$python/Lib/site-packages" -r "$root/requirements.lock"
}

# numpy aborts on Wine's own ucrtbase.dll.
make_prefix() {
    rm -rf "$debian/root/.wine"
    in_wine wineboot --init
    cp --remove-destination "$python/ucrtbase.dll" "$debian/root/.wine/drive_c/windows/system32/"
}

# Each of these works on the source in $work. This Wine runs 64-bit programs only.
freeze() { in_wine /python/python.exe -m PyInstaller --log-level WARN build.spec; }
pack() { python3 "$work/packaging/pack_windows.py" "$work/dist" '-XTarget amd64-unicode'; }

make_earlier() {
    rm -rf "${work:?}"/*
    git -C "$root" archive "$1" "${sources[@]}" | tar -x -C "$work"
    freeze
    pack
    cp "$work"/dist/wqdesk-*-setup.exe "$cache/earlier.exe"
}

earlier=${1:-} commit=
if [ -n "$earlier" ] && [ ! -f "$earlier" ]; then
    commit=$(git -C "$root" rev-parse --verify --quiet "$earlier^{commit}") ||
        { echo "$earlier is neither an installer nor a commit." >&2; exit 1; }
    earlier=$cache/earlier.exe
fi
[ "$(id -u)" = 0 ] || { echo "Run this as root: it makes a chroot." >&2; exit 1; }
command -v micromamba >/dev/null || { echo "Install micromamba first." >&2; exit 1; }
mkdir -p "$python" "$work"
exec 9>"$cache/lock"
flock 9

stage "Wine and a Windows Python"
if ! command -v debootstrap >/dev/null || ! command -v makensis >/dev/null || [ ! -f "$cache/make_debian.done" ]; then
    apt-get -qq update
    apt-get -qq install debootstrap debian-archive-keyring nsis >/dev/null
fi
once make_debian wine wine64 xvfb xauth fonts-wine fonts-liberation fonts-wqy-microhei
once make_python python=3.11 "$(sha256sum <"$root/requirements.lock")"
once make_prefix

if [ -n "$commit" ]; then
    stage "The earlier release"
    once make_earlier "$commit"
fi

stage "The program"
rm -rf "${work:?}"/*
cp -a "${sources[@]/#/$root/}" "$work"
bash "$root/packaging/save_models.sh" "$work/models" &
freeze
wait $!

stage "The zip file and the installer"
pack

stage "Install, use and uninstall"
in_wine /python/python.exe packaging/check_windows.py dist models

if [ -n "$earlier" ]; then
    stage "Install over the earlier release"
    cp "$earlier" "$work/earlier.exe"
    in_wine /python/python.exe packaging/check_upgrade.py dist earlier.exe
fi

rm -rf "$out"
mkdir -p "$out"
cp "$work"/dist/*.{zip,exe,png,pdf} "$out"
stage "Done: $out"
