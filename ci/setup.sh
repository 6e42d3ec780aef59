#!/bin/sh
# Installs what `make demo` or `make test` needs on Debian or Ubuntu. Quick when all is there.
#   demo: .venv with ssdgate; needs no root
#   dev: also the development tools
#   quick [COMMAND...]: also the system packages of the tests. COMMAND runs meanwhile, after `dev`
#   test [COMMAND...]: also QEMU and the guest's kernel
#   current: also the Debian 13 guest
# PYTHON names the interpreter for a new .venv (default: python3).
set -eu
cd "$(dirname "$0")/.."

PYTHON=${PYTHON:-python3}
PACKAGES="fio nvme-cli libnvme1 sg3-utils smartmontools hdparm e2fsprogs fdisk util-linux procps git chromium
    openssh-server openssh-client gcc libc6-dev"
GUEST_PACKAGES="qemu-system-x86 busybox-static cpio kmod xz-utils zstd nbdkit nbdkit-plugin-python"

say() { echo "setup: $*" >&2; }

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        say "using sudo for: $*"
        sudo "$@"
    else
        say "sudo is missing. Run this as root, then try again: $*"
        exit 1
    fi
}

apt_update() {
    [ -n "${updated:-}" ] || as_root apt-get update -qq
    updated=yes
}

apt_install() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
}

# Ubuntu 24.04 and Debian 13 renamed some libraries with the suffix t64.
is_installed() {
    dpkg-query -W -f '${db:Status-Status}\n' "$1" "$1t64" 2>/dev/null | grep -qx installed
}

install_packages() {
    missing=
    for package in "$@"; do
        is_installed "$package" || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    apt_update
    renamed=$(apt-cache pkgnames lib | grep 't64$' || true)
    set --
    for package in $missing; do
        if echo "$renamed" | grep -qxF "${package}t64"; then package=${package}t64; fi
        set -- "$@" "$package"
    done
    apt_install "$@"
}

# Without python3-venv there is no ensurepip. pip runs from its wheel, and fetching that needs no root.
pip_without_root() (
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    (cd "$scratch" && apt-get download -qq python3-pip-whl && dpkg-deb -x ./*.deb .) || exit 1
    wheel=$(find "$scratch" -name 'pip-*.whl')
    "$PYTHON" -m venv --clear --without-pip .venv && .venv/bin/python "$wheel/pip" install -q --no-index "$wheel"
)

make_venv() {
    if [ -x .venv/bin/pip ] && .venv/bin/python -c '' 2>/dev/null; then return; fi
    if ! command -v "$PYTHON" >/dev/null; then
        say "$PYTHON is missing"
        apt_update
        apt_install python3 python3-venv ca-certificates
    fi
    if ! "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
        say "$PYTHON is older than 3.10: name a newer one, as in PYTHON=python3.12"
        exit 1
    fi
    if ! "$PYTHON" -c 'import ensurepip' 2>/dev/null; then
        pip_without_root && return
        say "python3-venv is missing, and pip could not be fetched without root"
        apt_update
        apt_install python3-venv ca-certificates
    fi
    "$PYTHON" -m venv --clear .venv
}

# A stamp holds what was installed. An editable install is tied to its folder, so that is in it too.
install_project() {
    wanted="$(cksum <setup.cfg) $(pwd -P)"
    for stamp in "$1" test; do
        if [ "$(cat ".venv/$stamp.stamp" 2>/dev/null)" = "$wanted" ]; then return; fi
    done
    say "installing ssdgate into .venv"
    # Most of these files are never imported, and compiling them all would take most of the time.
    .venv/bin/python -m pip install -q --no-compile -e "$2"
    echo "$wanted" >".venv/$1.stamp"
}

build_guest() {
    .venv/bin/python -c 'from ci.guest.image import cached_image; cached_image()'
}

case ${1:-} in
demo)
    make_venv
    install_project demo .
    ;;
dev)
    make_venv
    install_project test '.[dev]'
    ;;
quick | test)
    level=$1
    shift
    make_venv
    (install_project test '.[dev]'; "$@") &
    meanwhile=$!
    # shellcheck disable=SC2086
    if [ "$level" = quick ]; then
        install_packages $PACKAGES
    else
        install_packages $PACKAGES $GUEST_PACKAGES
        # Old package lists name a kernel that the archive has dropped.
        build_guest 2>/dev/null || { apt_update && build_guest; }
    fi
    wait "$meanwhile"
    ;;
current)
    ci/setup.sh test
    install_packages mmdebstrap
    .venv/bin/python -c 'from ci.guest.current import current_image; current_image()'
    ;;
*)
    echo "usage: $0 demo|dev|quick|test|current" >&2
    exit 2
    ;;
esac
