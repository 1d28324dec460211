"""How a send fails, and how the failure is kept free of secrets."""

import logging
import os
import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from urllib.parse import unquote

from dqkit.alerts.notice import one_line
from dqkit.alerts.subscription import Subscription
from dqkit.core.errors import DqError
from dqkit.core.secrets import MASK, REFERENCE, scrub

TIMEOUT = 10.0
_CHATTY_LOGGERS = ("apprise", "httpx", "httpcore.connection", "httpcore.http11", "urllib3.connectionpool")
_warnings: ContextVar[list[str] | None] = ContextVar("dqkit_library_warnings", default=None)


class DeliveryError(DqError):
    """An alert did not arrive. `pause` is set when the address takes nothing at all for so many seconds."""

    def __init__(self, message: str, *, pause: float | None = None) -> None:
        super().__init__(message)
        self.pause = pause


def why_unreachable(error: BaseException) -> str:
    """The rest of a sentence that starts with the server. Libraries wrap the error that tells."""
    while not isinstance(error, ssl.SSLError) and (cause := error.__cause__ or error.__context__):
        error = cause
    match error:
        case ssl.SSLCertVerificationError():
            return (
                f"has a certificate that is not trusted ({error.verify_message.rstrip('.')}). "
                "Check the host's name, or name a private authority in SSL_CERT_FILE."
            )
        case ssl.SSLError():
            return "could not start an encrypted connection. Check that the scheme fits the port."
        case socket.gaierror():
            return "was not found. Check the host's name."
        case ConnectionRefusedError():
            return "refused the connection. Check the host and port, and that it is running."
        case TimeoutError():
            return f"did not answer within {TIMEOUT:g} s. Check the host and port."
        case OSError(strerror=str(reason)):
            return f"could not be reached: {reason}."
    return "closed the connection without an answer."


def without_secrets(message: str, subscription: Subscription) -> str:
    """A service may echo any part of its address, so the parts go as well as the whole."""
    templates = [subscription.address, subscription.secret or ""]
    message = scrub(message, templates)
    for name in REFERENCE.findall(subscription.address):
        for part in re.findall(r"[^/?&=:@#]{8,}", os.environ.get(name, "")):
            message = message.replace(part, MASK).replace(unquote(part), MASK)
    return one_line(message)[:400]


@contextmanager
def library_logs_withheld() -> Iterator[list[str]]:
    """HTTP libraries log each URL, which here is a secret. Yields the warnings that were held back."""
    for name in _CHATTY_LOGGERS:
        logging.getLogger(name).addFilter(_outside_a_send)
    warnings: list[str] = []
    token = _warnings.set(warnings)
    try:
        yield warnings
    finally:
        _warnings.reset(token)


def _outside_a_send(record: logging.LogRecord) -> bool:
    warnings = _warnings.get()
    if warnings is not None and record.levelno >= logging.WARNING:
        warnings.append(record.getMessage())
    return warnings is None
