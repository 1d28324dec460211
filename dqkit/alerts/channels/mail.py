"""Email. smtplib tells a wrong password from a wrong certificate, where apprise reports only a failure."""

import smtplib
import ssl
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid
from functools import partial
from urllib.parse import quote, unquote, urlsplit

from dqkit.alerts.channels.errors import TIMEOUT, DeliveryError, why_unreachable
from dqkit.alerts.notice import Notice
from dqkit.alerts.people import EMAIL
from dqkit.alerts.subscription import Subscription
from dqkit.alerts.wording import wording
from dqkit.core.secrets import REFERENCE, expand

_PORTS = {"smtp": 587, "smtps": 465}


def send_mail(subscription: Subscription, notice: Notice, recipient: str) -> None:
    template = subscription.address
    malformed = DeliveryError(f"{template} must be like smtp://user:password@host:587, with % escapes.")
    escape = str.strip if REFERENCE.fullmatch(template) else partial(quote, safe="")
    try:
        url = urlsplit(expand(template, escape))
        port = url.port or _PORTS[url.scheme]
    except (ValueError, KeyError):
        raise malformed from None
    if not url.hostname or url.fragment or url.path.strip("/"):
        raise malformed
    user, plain = unquote(url.username or ""), url.query == "tls=off"
    if plain and url.password:
        raise DeliveryError("A password is never sent unencrypted. Remove tls=off, or the login.")
    if not (user + unquote(url.password or "")).isascii():
        raise DeliveryError("The mail login may hold only ASCII characters. Choose another password.")
    sender = subscription.sender or (user if EMAIL.fullmatch(user) else f"dqkit@{url.hostname}")
    context = ssl.create_default_context()
    connect = partial(smtplib.SMTP_SSL, context=context) if url.scheme == "smtps" else smtplib.SMTP
    try:
        with connect(url.hostname, port, timeout=TIMEOUT) as server:
            if url.scheme == "smtp" and not plain:
                server.starttls(context=context)
            if url.password:
                server.login(user, unquote(url.password))
            server.send_message(_message(notice, sender, recipient), sender, [recipient])
    except smtplib.SMTPAuthenticationError:
        raise DeliveryError("The mail server refused the user name or password.", pause=0) from None
    except smtplib.SMTPRecipientsRefused as error:
        raise _refusal(f"the recipient {recipient}", *error.recipients[recipient]) from None
    except smtplib.SMTPSenderRefused as error:
        raise _refusal(f"mail from {sender}", error.smtp_code, error.smtp_error) from None
    except smtplib.SMTPResponseException as error:
        raise _refusal("the message", error.smtp_code, error.smtp_error) from None
    except OSError as error:
        raise DeliveryError(f"The mail server {_why_unusable(error)}", pause=0) from None


def _refusal(what: str, code: int, reply: bytes | str) -> DeliveryError:
    said = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    return DeliveryError(f"The mail server refused {what}: {code} {said.rstrip('.')}.")


def _why_unusable(error: OSError) -> str:
    if "STARTTLS" in str(error):
        return "offers no encryption. For a relay with no TLS and no login, add ?tls=off to its address."
    if isinstance(error, smtplib.SMTPException) and "auth" in str(error).lower():
        return "takes no login by password. Leave the login out of its address, or allow it on the server."
    return why_unreachable(error)


def _message(notice: Notice, sender: str, recipient: str) -> EmailMessage:
    text = wording("email", notice)
    message = EmailMessage(SMTP)
    # "=?" would start an encoded word, which mail programs decode into anything, line breaks included.
    message["Subject"] = text.partition("\n")[0].replace("=?", "= ?")
    message["From"] = sender
    message["To"] = recipient
    message["Date"] = formatdate(localtime=True)
    message["Message-ID"] = make_msgid(domain=sender.partition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(text, cte="quoted-printable")
    return message
