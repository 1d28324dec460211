"""Delta Lake and Iceberg tables, and MinIO on loopback behind a relay that counts bytes and can go silent."""

import os
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress

import polars as pl
import pytest

from tests.servers import CONDA_SERVERS, INSTALL, free_port, installed, is_listening, program, wait_until
from tests.support import require

KEY, SECRET = "made-up-key", "made-up-secret-7"
_WIDER = {pl.UInt8: pl.Int16, pl.UInt16: pl.Int32, pl.UInt32: pl.Int64, pl.UInt64: pl.Decimal(20, 0)}
_PLAIN = _WIDER | {pl.Null: pl.String, pl.Categorical: pl.String, pl.Enum: pl.String}


def _storable(frame, lacked):
    if len({name.lower() for name in frame.columns}) < frame.width or any(t in lacked for t in frame.dtypes):
        pytest.skip("The table format cannot hold these columns")
    return frame.cast(_PLAIN | {pl.Int128: pl.Decimal(38, 0)})


def write_delta(frame, path, by=None, mode="append"):
    require(installed("deltalake"), "deltalake is missing: pip install 'dqkit[delta]'")
    from deltalake import write_deltalake

    rows = _storable(frame, (pl.Time, pl.Duration)).to_arrow(compat_level=pl.CompatLevel.oldest())
    write_deltalake(str(path), rows, partition_by=by, mode=mode)


def write_iceberg(frame, path, by=None, **properties):
    require(installed("pyiceberg"), "pyiceberg is missing: pip install 'dqkit[iceberg]'")
    from pyiceberg.catalog.sql import SqlCatalog

    rows = _storable(frame, (pl.Duration,)).with_columns(pl.col(pl.Datetime).dt.cast_time_unit("us"))
    rows = rows.with_columns(pl.col(pl.Datetime("us", "*")).dt.convert_time_zone("UTC"))
    rows = rows.to_arrow(compat_level=pl.CompatLevel.oldest())
    catalog = SqlCatalog("shop", **{"uri": "sqlite://"} | properties)
    catalog.create_namespace("sales")
    table = catalog.create_table("sales.orders", rows.schema, location=str(path))
    if by:
        with table.update_spec() as spec:
            spec.add_identity(by)
    table.append(rows)
    return table


WRITERS = {"delta": write_delta, "iceberg": write_iceberg}


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads, request_queue_size = True, 500

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.sizes, self.silent = port, [], False
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def finish_request(self, client, address):
        with socket.create_connection(("127.0.0.1", self.port)) as server:
            threading.Thread(target=self._pass_on, args=(client, server, []), daemon=True).start()
            self._pass_on(server, client, self.sizes)

    def _pass_on(self, source, target, sizes):
        with suppress(OSError):
            while chunk := source.recv(1 << 16):
                sizes.append(len(chunk))
                if not self.silent:
                    target.sendall(chunk)
            target.shutdown(socket.SHUT_RDWR)


@contextmanager
def minio_server(folder):
    """It has the bucket `lake`. No client is left a reason to look for credentials anywhere else."""
    minio = program("minio", CONDA_SERVERS / "bin")
    require(minio, f"MinIO is missing: {INSTALL} minio-server")
    require(installed("obstore") and installed("boto3"), "pip install 'dqkit[cloud]'")
    port = free_port()
    (folder / "data" / "lake").mkdir(parents=True)
    own = {
        "MINIO_ROOT_USER": KEY,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    command = [minio, "server", folder / "data", "--address", f"127.0.0.1:{port}", "--quiet"]
    with (
        subprocess.Popen(command, env=own | {"HOME": str(folder), "PATH": os.environ["PATH"]}) as server,
        Relay(port) as relay,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        settings = {
            "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET, "REGION": "us-east-1", "ALLOW_HTTP": "true",
            "ENDPOINT_URL": relay.url, "METADATA_ENDPOINT": relay.url, "EC2_METADATA_DISABLED": "true",
            "SHARED_CREDENTIALS_FILE": str(folder / "none"), "CONFIG_FILE": str(folder / "none"),
        }  # fmt: skip
        for name, value in settings.items():
            patch.setenv(f"AWS_{name}", value)
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            wait_until(lambda: is_listening(port))
            yield relay
        finally:
            relay.shutdown()
            server.kill()
