"""Secrets are `${ENV}` references: expanded at the moment of use, and scrubbed from all that is said."""

import os
import re
from collections.abc import Callable, Iterable
from urllib.parse import quote, quote_plus, unquote

from dqkit.core.errors import DefinitionError

MASK = "***"
REFERENCE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_URL_SECRETS = (
    re.compile(r"://[^:/@]*:(.+)@"),
    re.compile(r"[?&;][\w.-]*(?:password|passwd|pwd|secret|token|key)[\w.-]*=([^&;]+)", re.IGNORECASE),
    re.compile(r"[?&](?:[\w-]*(?:signature|credential)|sig)=([^&]+)", re.IGNORECASE),
    re.compile(r"^https?://([^:/@?]+)@"),
)


def expand(text: str, escape: Callable[[str], str] = str) -> str:
    """`text` with each reference replaced by its variable's value."""

    def value_of(reference: re.Match[str]) -> str:
        if reference[1] not in os.environ:
            raise DefinitionError(
                f"The environment variable {reference[1]} is not set. Set it and try again."
            )
        return escape(os.environ[reference[1]])

    return REFERENCE.sub(value_of, text)


def literal_secrets(url: str) -> list[str]:
    """The passwords and tokens that are spelled out in a URL, and so must not be stored or shown."""
    found = [secret for pattern in _URL_SECRETS for secret in pattern.findall(url)]
    return [secret for secret in found if not REFERENCE.fullmatch(secret)]


def mask_url(url: str) -> str:
    def masked(found: re.Match[str]) -> str:
        if REFERENCE.fullmatch(found[1]):
            return found[0]
        return url[found.start() : found.start(1)] + MASK + url[found.end(1) : found.end()]

    for pattern in _URL_SECRETS:
        url = pattern.sub(masked, url)
    return url


def scrub(message: str, templates: Iterable[str]) -> str:
    """`message` without any secret that the templates spell out or refer to."""
    secrets: set[str] = set()
    for template in templates:
        values = [os.environ.get(name, "") for name in REFERENCE.findall(template)]
        secrets.update(values, *map(literal_secrets, [template, *values]))
    spellings = {spell(each) for each in secrets if each for spell in (str, quote, quote_plus, unquote)}
    for secret in sorted(spellings, key=len, reverse=True):
        message = message.replace(secret, MASK)
    return message
