# shellcheck shell=bash
# Shared by the scripts in ops/. Everything here talks on standard error.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/sleet

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        command -v sudo >/dev/null || die "needs root or sudo to run: $*"
        sudo "$@"
    fi
}

# Installs those of the named packages that are missing, and asks for no privilege when none is.
need_packages() {
    command -v dpkg-query >/dev/null || {
        say "not Debian or Ubuntu; assuming the equivalents of these are installed: $*"
        return
    }
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    as_root "${apt[@]}" update >&2 || say "could not refresh every package list; trying those at hand"
    as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

# need_command COMMAND PACKAGE: any COMMAND on the path will do, wherever it came from.
need_command() {
    command -v "$1" >/dev/null || need_packages "$2"
}

need_build_packages() {
    need_packages build-essential cmake ninja-build pkg-config librdkafka-dev libhiredis-dev \
        libcurl4-openssl-dev libyaml-dev libsimdjson-dev libxxhash-dev libmimalloc-dev liblz4-dev \
        libavro-dev libcsv-dev libssl-dev libpq-dev libunistring-dev libjansson-dev zlib1g-dev libsnappy-dev libzstd-dev \
        libmicrohttpd-dev libwslay-dev libjs-chart.js
}

# configure DIRECTORY [CMAKE OPTION...]
configure() {
    cmake -S "$ROOT" -B "$1" -G Ninja --log-level=WARNING "${@:2}" >&2
}

# Puts a virtual environment holding tests/requirements.txt first on the path.
# Its name is the file's hash, so changed pins get a fresh one.
use_python_environment() {
    local requirements=$ROOT/tests/requirements.txt venv
    venv=$CACHE/venv-$(sha256sum <"$requirements" | cut -c1-12)
    mkdir -p "$CACHE"
    (
        flock 9
        [[ -e $venv/complete && -x $venv/bin/python ]] && exit
        python3 -c 'import ensurepip' 2>/dev/null || need_packages python3 python3-venv
        say "installing Python packages in $venv"
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --requirement "$requirements" >&2
        touch "$venv/complete"
    ) 9>"$CACHE/venv.lock"
    PATH=$venv/bin:$PATH
}
