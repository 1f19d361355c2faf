#!/bin/sh
# Makes sure that the tests have a Chromium: the system's if there is one, or else Playwright's.
# Usage: install-browser.sh VENV_BIN
set -eu
for name in chromium chromium-browser google-chrome; do
    command -v "$name" >/dev/null && exit 0
done
if [ "$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes chromium >/dev/null
elif [ "$(id -u)" = 0 ]; then
    "$1/playwright" install --with-deps chromium
else
    "$1/playwright" install chromium
fi
