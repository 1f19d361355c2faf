"""Self-signed certificates, each its own authority."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from dwell.store.postgres import embedded


class Certificate(NamedTuple):
    path: str
    key: str

    def key_and_certificate(self):
        return Path(self.key).read_text() + Path(self.path).read_text()


def make(folder, name, valid_for="IP:127.0.0.1"):
    made = Certificate(f"{folder}/{name}.pem", f"{folder}/{name}.key")
    request = (
        f"req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -addext subjectAltName={valid_for}"
    )
    command = [embedded.programs() / "openssl", *request.split(), "-out", made.path]
    subprocess.run([*command, "-keyout", made.key], check=True, capture_output=True)
    return made
