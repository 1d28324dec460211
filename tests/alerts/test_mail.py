import ssl

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from dqkit.alerts import Subscription
from dqkit.alerts.channels import DeliveryError, send
from tests.alerts.services import SECRET, notice
from tests.servers import free_port

TO = "data-team@example.com"


def test_mail_arrives_through_starttls_and_a_login(mail):
    send(Subscription("email", sender="dq@example.com"), notice(lines=("金额: 0",)), TO)
    (message,) = mail.messages
    assert (message["Subject"], message["From"], message["To"]) == ("orders is blocked", "dq@example.com", TO)
    assert message.get_content().splitlines() == ["orders is blocked", "金额: 0"]


@pytest.fixture
def other_server(monkeypatch):
    """Starts a mail server with these options, points DQKIT_SMTP_URL at it, and gives what it takes."""
    taken, servers = [], []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            taken.append((envelope.rcpt_tos, session.authenticated))
            return "250 OK"

    def start(url, **options):
        servers.append(server := Controller(Handler(), hostname="127.0.0.1", port=free_port(), **options))
        server.start()
        monkeypatch.setenv("DQKIT_SMTP_URL", url.format(f"127.0.0.1:{server.port}"))
        return taken

    yield start
    for server in servers:
        server.stop()


def test_mail_arrives_through_tls_from_the_start_and_a_login(other_server, monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    taken = other_server(
        f"smtps://dq:{SECRET}@{{}}",
        ssl_context=context,
        auth_require_tls=False,  # aiosmtpd counts only STARTTLS as TLS.
        authenticator=lambda *given: AuthResult(success=tuple(given[-1]) == (b"dq", SECRET.encode())),
    )
    send(Subscription("email"), notice(), TO)
    assert taken == [([TO], True)]


def test_a_relay_without_tls_is_used_only_when_asked(other_server):
    other_server("smtp://{}")
    with pytest.raises(DeliveryError, match=r"offers no encryption.*tls=off"):
        send(Subscription("email"), notice(), TO)
    taken = other_server("smtp://{}?tls=off")
    send(Subscription("email"), notice(), TO)
    assert taken == [([TO], None)]


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("smtp://dq:{secret}@127.0.0.1:{port}", f"refused the recipient {TO}: 450 mailbox busy."),
        ("smtp://127.0.0.1:{port}", ": 530 5.7.0 Authentication required."),
        ("smtps://dq:{secret}@127.0.0.1:{port}", "could not start an encrypted connection."),
        ("smtp://dq:{secret}@127.0.0.1:{closed}", "refused the connection. Check the host and port"),
        ("smtp://dq:{secret}", "must be like smtp://user:password@host:587"),
        ("smtp://dq:pä@127.0.0.1:{port}", "only ASCII characters"),
    ],
)
def test_failures_are_told_in_plain_words(mail, monkeypatch, url, words):
    mail.refused.add(TO)
    monkeypatch.setenv("DQKIT_SMTP_URL", url.format(secret=SECRET, port=mail.port, closed=free_port()))
    with pytest.raises(DeliveryError) as failure:
        send(Subscription("email"), notice(), TO)
    assert words in str(failure.value)
    assert not any(raw in str(failure.value) for raw in ("Error", "Errno", "b'", "[", SECRET))


def test_a_referenced_password_needs_no_escaping(mail, monkeypatch):
    mail.password = "p@ss/w:rd#?%41"
    monkeypatch.setenv("PASSWORD", mail.password)
    send(Subscription("email", url=f"smtp://dq:${{PASSWORD}}@127.0.0.1:{mail.port}"), notice(), TO)
    assert mail.recipients == [TO]


def test_a_wrong_password_is_named_as_the_cause(mail):
    mail.password = "another"
    with pytest.raises(DeliveryError, match="user name or password") as failure:
        send(Subscription("email"), notice(), TO)
    assert SECRET not in str(failure.value)


def test_an_unknown_certificate_is_refused(mail, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(
        DeliveryError, match=r"certificate that is not trusted \(unable to get.*SSL_CERT_FILE"
    ):
        send(Subscription("email"), notice(), TO)
    assert mail.messages == []


def test_a_password_never_travels_unencrypted(mail, monkeypatch):
    monkeypatch.setenv("DQKIT_SMTP_URL", f"smtp://dq:{SECRET}@127.0.0.1:{mail.port}?tls=off")
    with pytest.raises(DeliveryError, match="unencrypted"):
        send(Subscription("email"), notice(), TO)


@pytest.mark.parametrize(
    ("title", "subject"),
    [
        ("a\r\nBcc: other@example.com", "a  Bcc: other@example.com"),
        ("a\u2028<!channel>", "a <!channel>"),
        ("=?utf-8?q?a=0ABcc:_b?=", "= ?utf-8?q?a=0ABcc:_b?="),
    ],
)
def test_names_stay_text_in_headers(mail, title, subject):
    send(Subscription("email"), notice(title=title), TO)
    (message,) = mail.messages
    assert (message["Subject"], message["Bcc"], mail.recipients) == (subject, None, [TO])
    assert message.get_content_type() == "text/plain"
