#!/bin/sh
# The programs that tests run and cannot fetch for themselves: Chromium, Firefox and PgBouncer.
# Usage: install-test-programs.sh VENV_BIN
set -eu
has() {
    for name in "$@"; do
        command -v "$name" >/dev/null && return 0
    done
    return 1
}
PATH=$PATH:/usr/sbin

missing=
has chromium chromium-browser google-chrome || missing=chromium
has firefox firefox-esr || missing="$missing firefox-esr"
has pgbouncer || missing="$missing pgbouncer"
if [ -n "$missing" ] && [ "$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then
    apt-get update -qq
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes $missing >/dev/null
fi

# Elsewhere, Firefox comes from conda-forge, and PgBouncer's tests are reported as deselected.
if has chromium chromium-browser google-chrome; then
    exit 0
elif [ "$(id -u)" = 0 ]; then
    "$1/playwright" install --with-deps chromium
else
    "$1/playwright" install chromium
fi
