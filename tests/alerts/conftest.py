import ssl
from datetime import timedelta
from email import message_from_bytes, policy
from types import SimpleNamespace

import polars as pl
import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

import dqkit as dq
from dqkit.alerting import runs
from dqkit.alerting.outbox import notify
from tests.alerts.services import NOON, SECRET, SID, TOKEN, Service, notice
from tests.servers import free_port


@pytest.fixture
def serve(monkeypatch):
    """Starts the service behind a channel, and points HOOK_URL at it."""
    started = []

    def start(channel):
        service = Service("twilio" if channel in ("sms", "call") else channel).start()
        started.append(service)
        url = service.url
        if channel == "apprise":
            url = url.replace("http://", "json://").replace("?", "?-")
        if service.kind == "twilio":
            from apprise.plugins.twilio import NotifyTwilio

            base = f"http://127.0.0.1:{service.port}/{{sid}}"
            monkeypatch.setattr(NotifyTwilio, "notify_sms_url", f"{base}/Messages.json")
            monkeypatch.setattr(NotifyTwilio, "notify_call_url", f"{base}/Calls.json")
            url = f"twilio://{SID}:{TOKEN}@+12025550199"
        monkeypatch.setenv("HOOK_URL", url)
        monkeypatch.setenv("HOOK_SECRET", SECRET)
        return service

    yield start
    for service in started:
        service.stop()


@pytest.fixture
def mail(monkeypatch, tmp_path):
    """A mail server that insists on STARTTLS and a login. DQKIT_SMTP_URL points at it."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    box = SimpleNamespace(messages=[], recipients=[], refused=set(), password=SECRET, port=free_port())

    class Handler:
        async def handle_RCPT(self, server, session, envelope, address, options):
            if address in box.refused:
                return "450 mailbox busy"
            envelope.rcpt_tos.append(address)
            return "250 OK"

        async def handle_DATA(self, server, session, envelope):
            box.messages.append(message_from_bytes(envelope.content, policy=policy.default))
            box.recipients += envelope.rcpt_tos
            return "250 OK"

    def log_in(server, session, envelope, mechanism, login):
        return AuthResult(success=tuple(login) == (b"dq", box.password.encode()), handled=False)

    server = Controller(
        Handler(),
        hostname="127.0.0.1",
        port=box.port,
        tls_context=context,
        require_starttls=True,
        auth_required=True,
        authenticator=log_in,
    )
    server.start()
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("DQKIT_SMTP_URL", f"smtp://dq:{SECRET}@127.0.0.1:{box.port}")
    yield box
    server.stop()


class Desk:
    """A workspace whose clock is set in minutes after noon, and a subscription that fills `heard`."""

    def __init__(self, folder):
        self.now, self.heard = NOON, []
        self.ws = dq.Workspace(folder, clock=lambda: self.now)
        self.use()

    def use(self, **options):
        self.subscription = dq.Subscription("callback", callback=self.heard.append, **options)

    def at(self, minutes):
        self.now = NOON + timedelta(minutes=minutes)
        return self

    def tell(self, **fields):
        notify(self.ws, notice(**fields), [self.subscription])
        return self.ws.send_alerts()

    def monitor(self, *rules, **options):
        usual = {"timezone": "UTC", "subscriptions": [self.subscription]}
        return self.ws.save(dq.Monitor("orders", rules=rules, **usual | options))

    def run(self, at=None, **columns):
        return self.ws.run("orders", at, data=pl.DataFrame(columns))


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "RUN_WAITS_SECONDS", 60)  # So that a busy machine changes no outcome.
    return Desk(tmp_path / "quality")
