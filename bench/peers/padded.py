"""dwell's own server, with SAN written straight from its equations on padded tensors."""

from dwell.cli.main import run
from dwell.models.san import model
from tests.support import plain_san

if __name__ == "__main__":
    model.ServedSan = plain_san.Padded
    run()
