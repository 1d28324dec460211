"""Listing and fetching files, with each service's usual credentials, and failing without a secret."""

import glob
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from dqkit.core.errors import DefinitionError, DqError, NoSuchFile, SourceError
from dqkit.core.locations import Location
from dqkit.core.secrets import expand, mask_url, scrub

PATIENCE = 30
"""Seconds of silence after which a server is given up."""

_EXTRAS = {"obstore": "cloud", "boto3": "cloud", "deltalake": "delta", "pyiceberg": "iceberg"}
_CAUSES = {
    r"NoSuchBucket|ContainerNotFound|bucket does not exist": "there is no such bucket. Check its name",
    r"\b40[13] (Unauthorized|Forbidden)": "access was refused. Check the credentials and what they may read",
    r"timed out|TimedOut|Timeout\(|stall timer": (
        "the server did not answer in time. Check the endpoint and the network"
    ),
    r"Connection refused|dns error": "the server cannot be reached. Check the endpoint and the network",
}
_SECRET_VARIABLE = re.compile(r"(AWS|AZURE|GOOGLE|PYICEBERG)_.*(KEY|SECRET|TOKEN|CREDENTIAL$|URI$)")


class Entry(NamedTuple):
    size: int
    stamp: str
    """Differs once the file is written again."""


class Store:
    """This machine's disk. `path` is the place within the store, and `origin` makes a URL of one."""

    origin = ""

    def __init__(self, place: Location) -> None:
        self.place, self.path = place, os.path.abspath(os.path.expanduser(place.text))
        self.options: dict[str, Any] = {}

    def names(self, folder: str) -> list[str]:
        return os.listdir(folder) if os.path.isdir(folder) else []

    def read(self, path: str) -> bytes:
        return Path(path).read_bytes()

    def path_of(self, url: str) -> str:
        """A table's own records may not lead to another server."""
        plain = re.sub(r"^file:(//)?", "", url).replace("s3a://", "s3://", 1)
        origin = self.origin.replace("s3a://", "s3://", 1)
        if not plain.startswith(origin) or (not origin and Location(plain).is_url):
            raise SourceError(f"{self.place.shown} has a file in another store: {Location(url).shown}.")
        return plain[len(origin) :]


class Remote(Store, ABC):
    takes_ranges = True

    @abstractmethod
    def files(self, path: str) -> dict[str, Entry]:
        """The file of that path, or else all that are below it."""

    @abstractmethod
    def part(self, path: str, start: int, end: int) -> bytes: ...

    @abstractmethod
    def chunks(self, path: str) -> Iterator[bytes]: ...

    def url(self, path: str) -> str:
        return self.origin + path

    def read(self, path: str) -> bytes:
        return b"".join(self.chunks(path))


class Bucket(Remote):
    """obstore, polars and deltalake share one client library, and so read the same variables."""

    def __init__(self, place: Location) -> None:
        from obstore.store import from_url

        if re.search(r"\?.*=|://[^/]*:[^/]*@", place.text):
            raise SourceError(f"{place.shown} takes its credentials from the environment, not from the URL.")
        scheme, _, rest = expand(place.text).partition("://")
        bucket, _, path = rest.partition("/")
        self.place, self.origin, self.path = place, f"{scheme}://{bucket}/", path.rstrip("/")
        login = _aws_login() if place.service == "s3" else {}
        # Plain HTTP is used only where the user has set an endpoint that says so.
        client: Any = {
            "allow_http": "true", "timeout": "1h",
            "connect_timeout": f"{PATIENCE}s", "read_timeout": f"{PATIENCE}s",
        }  # fmt: skip
        retry: Any = {"max_retries": 3, "retry_timeout": timedelta(seconds=PATIENCE / 2)}
        self._client: Any = from_url(self.origin, client_options=client, retry_config=retry, **login)
        self.options = login | client | {"max_retries": 3, "retry_timeout_ms": PATIENCE * 500}

    def names(self, folder: str) -> list[str]:
        if glob.has_magic(folder):
            return []
        found = self._client.list_with_delimiter(folder or None)
        paths = [*found["common_prefixes"], *(each["path"] for each in found["objects"])]
        return [path.rpartition("/")[2] for path in paths if path != folder]

    def files(self, path: str) -> dict[str, Entry]:
        found = [each for each in self._client.list(path or None).collect() if each["path"] != path]
        try:
            found = found or ([self._client.head(path)] if path else [])
        except FileNotFoundError:
            return {}
        return {e["path"]: Entry(e["size"], f"{e['last_modified']:%F %T} {e['e_tag']}") for e in found}

    def part(self, path: str, start: int, end: int) -> bytes:
        return bytes(self._client.get_range(path, start=start, end=end))

    def chunks(self, path: str) -> Iterator[bytes]:
        return map(bytes, self._client.get(path).stream())


class Web(Remote):
    """One file. It is only ever asked for with GET, which is all that a signed URL allows."""

    def __init__(self, place: Location) -> None:
        self.place, self._url = place, expand(place.text)
        self.path = re.sub(r"[^\w.-]|^\.+", "_", Location(self._url).bare.rpartition("/")[2]) or "file"
        self.options = {"read_timeout": f"{PATIENCE}s", "max_retries": 3, "retry_timeout_ms": PATIENCE * 500}

    def names(self, folder: str) -> list[str]:
        return []

    def url(self, path: str) -> str:
        return self._final

    def files(self, path: str) -> dict[str, Entry]:
        with self._get({"Range": "bytes=0-0", "Accept-Encoding": "identity"}) as answer:
            size = answer.headers.get("Content-Range", "").rpartition("/")[2]
            self._final, self.takes_ranges = str(answer.url), size.isdigit()
            stamp = answer.headers.get("ETag") or answer.headers.get("Last-Modified", "")
        return {path: Entry(int(size) if self.takes_ranges else -1, stamp)}

    def part(self, path: str, start: int, end: int) -> bytes:
        with self._get({"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity"}) as answer:
            return bytes(answer.read())

    def chunks(self, path: str) -> Iterator[bytes]:
        with self._get({}) as answer:
            yield from answer.iter_bytes()

    @contextmanager
    def _get(self, headers: dict[str, str]) -> Iterator[Any]:
        import logging

        import httpx

        logging.getLogger("httpx").addFilter(_without_queries)
        with httpx.stream(
            "GET", self._url, headers=headers, timeout=PATIENCE, follow_redirects=True
        ) as answer:
            if answer.status_code == 404:
                raise NoSuchFile(f"There is no file {self.place.shown}. Check the URL, or wait for the load.")
            if answer.is_error and answer.status_code != 416:  # An empty file has no first byte.
                raise OSError(f"the server answered {answer.status_code} {answer.reason_phrase}")
            yield answer


def store_at(place: Location) -> Store:
    return {None: Store, "web": Web}.get(place.service, Bucket)(place)


def _aws_login() -> dict[str, Any]:
    """boto3 finds what the AWS command line would: profiles, single sign-on and roles."""
    if os.environ.get("AWS_ACCESS_KEY_ID") or os.environ.get("AWS_SKIP_SIGNATURE", "").lower() == "true":
        return {}
    import boto3

    session = boto3.Session()
    if not (credentials := session.get_credentials()):
        raise OSError(
            "no AWS credentials were found. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or for a public bucket AWS_SKIP_SIGNATURE=true"
        )
    keys = credentials.get_frozen_credentials()
    login = {
        "aws_access_key_id": keys.access_key,
        "aws_secret_access_key": keys.secret_key,
        "aws_session_token": keys.token,
        "aws_region": os.environ.get("AWS_REGION") or session.region_name,
    }
    return {name: value for name, value in login.items() if value}


def _without_queries(record: Any) -> bool:
    """httpx logs each URL that it asks for."""
    record.msg, record.args = _unsigned(record.getMessage()), ()
    return True


def _unsigned(text: str) -> str:
    return re.sub(r"\w+://\S+", lambda url: mask_url(url[0]).partition("?")[0], text)


@contextmanager
def plain_errors(place: Location) -> Iterator[None]:
    """A server's answer can repeat keys and signatures, so its body is never passed on."""
    try:
        yield
    except DefinitionError as error:  # An unset variable is a run's verdict, as a wrong key is.
        raise SourceError(str(error)) from None
    except DqError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        if isinstance(error, ImportError) and (extra := _EXTRAS.get((error.name or "").partition(".")[0])):
            raise SourceError(f"{place.shown} needs an extra: pip install 'dqkit[{extra}]'.") from None
        cause = next((words for sign, words in _CAUSES.items() if re.search(sign, f"{error} {error!r}")), "")
        if not cause:
            held = [f"${{{name}}}" for name in os.environ if _SECRET_VARIABLE.match(name)]
            cause = re.split(r"[\n<{]", scrub(_unsigned(str(error).strip()), [place.text, *held]))[0]
        cause = cause.rstrip(".: ") or type(error).__name__
        raise SourceError(f"{place.shown} cannot be read: {cause}.") from None
