"""As much of a secured broker's refusals as stand-ins can show."""

import contextlib
import socket
import ssl
import threading

import pytest

from tests.support import certificates, traffic

PRODUCE, TOPIC_AUTHORIZATION_FAILED = 0, 29


@contextlib.contextmanager
def tls_listener(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate)

    def shake_hands():
        with contextlib.suppress(OSError):
            while True:
                plain, _ = listener.accept()
                with plain, contextlib.suppress(OSError):
                    context.wrap_socket(plain, server_side=True).close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=shake_hands, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize(
    ("host", "authority", "cause"),
    [
        ("127.0.0.1", "stranger", "certificate is not trusted"),
        ("localhost", "broker", "for another host name"),
        ("127.0.0.1", None, "needs TLS"),
    ],
)
def test_a_wrong_tls_setting_is_named(dwellctl, tmp_path, host, authority, cause):
    made = {name: certificates.make(tmp_path, name) for name in ("broker", "stranger")}
    with tls_listener(made["broker"]) as port:
        settings = {"DWELL_KAFKA": f"{host}:{port}"}
        settings["DWELL_KAFKA_CA_FILE"] = made[authority].path if authority else ""
        assert cause in dwellctl.error("worker", **settings)


def test_doctor_names_a_missing_permission_to_write(site, stoppable_kafka, mock_broker, dwellctl):
    mock_broker.tell(f"fail {PRODUCE} {TOPIC_AUTHORIZATION_FAILED}")
    found = traffic.doctor(dwellctl, **stoppable_kafka.env)
    assert "lacks the Write permission" in found["broker"]
