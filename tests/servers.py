"""Throwaway servers on loopback, each started once per test session and only if a test asks for it."""

import getpass
import importlib.util
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import require

PASSWORD = "throw-away-7"
CONDA_SERVERS = Path(__file__).parents[1] / ".venv-servers"
INSTALL = "micromamba create --prefix ./.venv-servers --channel conda-forge mysql-server=8 trino-server"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(ready, seconds=90):
    deadline = time.monotonic() + seconds
    while not ready():
        assert time.monotonic() < deadline, f"nothing happened in {seconds} s"
        time.sleep(0.05)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(name, *folders):
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))


def installed(module):
    return importlib.util.find_spec(module) is not None


@contextmanager
def home_of(account):
    """A folder for a server, and the user to run it as: neither server runs as root."""
    user = account if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="dqkit-") as folder:
        if user:
            shutil.chown(folder, user)
        yield Path(folder), user


def run(command, user, folder):
    done = subprocess.run(command, user=user, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def postgres_server():
    """Its default collation is a linguistic one, as on most real servers."""
    initdb = program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
    require(initdb and installed("psycopg"), "PostgreSQL is missing: apt install postgresql")
    port = free_port()
    with home_of("postgres") as (folder, user):
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        options = [
            "-U",
            "dq",
            "--pwfile=password",
            "-A",
            "password",
            "-E",
            "UTF8",
            "--no-sync",
            "--locale=C.UTF-8",
        ]
        run([initdb, "-D", "data", *options, "--locale-provider=icu", "--icu-locale=en-US"], user, folder)
        control = [Path(initdb).with_name("pg_ctl"), "-D", "data", "-l", "log", "-w"]
        settings = f"-p {port} -h 127.0.0.1 -k {folder} -c fsync=off -c timezone=America/Lima"
        run([*control, "-o", settings, "start"], user, folder)
        try:
            yield f"postgresql+psycopg://dq:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run([*control, "-m", "immediate", "stop"], user, folder)


@contextmanager
def mariadb_server():
    """Its default collation ignores case and trailing spaces.

    A server that starts deletes the temporary tables in its `tmpdir`, so each has its own.
    """
    daemon, install = program("mariadbd", "/usr/sbin"), program("mariadb-install-db")
    require(daemon and install and installed("pymysql"), "MariaDB is missing: apt install mariadb-server")
    port = free_port()
    with home_of("mysql") as (folder, user):
        place = [
            "--no-defaults",
            f"--datadir={folder}/data",
            f"--tmpdir={folder}",
            "--innodb-log-file-size=8M",
        ]
        run([install, *place, "--skip-test-db", f"--user={user or getpass.getuser()}"], user, folder)
        (folder / "start.sql").write_text(
            "CREATE DATABASE shop CHARACTER SET utf8mb4;\n"
            f"GRANT ALL ON *.* TO dq@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
        )
        (folder / "start.sql").chmod(0o644)
        settings = [
            f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket", "--skip-name-resolve",
            f"--init-file={folder}/start.sql", f"--log-error={folder}/log", "--default-time-zone=-05:00",
            "--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync", "--innodb-file-per-table=0",
        ]  # fmt: skip
        server = subprocess.Popen(
            [daemon, *place, *settings], user=user, cwd=folder, stderr=subprocess.DEVNULL
        )
        try:
            wait_until(lambda: is_listening(port) or server.poll() is not None)
            assert server.poll() is None, (folder / "log").read_text()
            yield f"mysql+pymysql://dq:{PASSWORD}@127.0.0.1:{port}/shop"
        finally:
            server.kill()
            server.wait()


@contextmanager
def serving(command, ready, folder):
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        wait_until(lambda: ready() or server.poll() is not None, seconds=240)
        assert server.poll() is None, (folder / "log").read_text()[-3000:]
        yield
    finally:
        server.kill()
        server.wait()


@contextmanager
def mysql_server():
    """Its default collation ignores case and accents, and a first login needs RSA."""
    daemon = CONDA_SERVERS / "bin" / "mysqld"
    require(daemon.exists() and installed("pymysql"), f"MySQL 8 is missing: {INSTALL}")
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="dqkit-") as name:
        folder = Path(name)
        place = [
            daemon, "--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}/data",
            f"--tmpdir={folder}",
            "--innodb-redo-log-capacity=8M", "--innodb-flush-method=nosync", "--innodb-doublewrite=OFF",
            "--innodb-flush-log-at-trx-commit=0", "--skip-log-bin", "--performance-schema=OFF",
        ]  # fmt: skip
        run([*place, "--initialize-insecure"], None, folder)
        (folder / "start.sql").write_text(
            "CREATE DATABASE shop CHARACTER SET utf8mb4;\n"
            f"CREATE USER dq@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
            "GRANT ALL ON *.* TO dq@'127.0.0.1' WITH GRANT OPTION;\n"
        )
        settings = [
            f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket", "--skip-name-resolve",
            "--mysqlx=OFF", "--tls-version=", f"--init-file={folder}/start.sql", "--default-time-zone=-05:00",
        ]  # fmt: skip
        with serving([*place, *settings], lambda: is_listening(port), folder):
            yield f"mysql+pymysql://dq:{PASSWORD}@127.0.0.1:{port}/shop"


@contextmanager
def trino_server():
    """One node with the memory connector alone, as the others take long to load."""
    home = CONDA_SERVERS / "opt" / "trino-server"
    require(home.exists() and installed("trino"), f"Trino is missing: {INSTALL}")
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="dqkit-") as name:
        folder = Path(name)
        (folder / "plugin").mkdir()
        (folder / "plugin" / "memory").symlink_to(home / "plugin" / "memory")
        (folder / "etc" / "catalog").mkdir(parents=True)
        (folder / "etc" / "catalog" / "memory.properties").write_text("connector.name=memory")
        settings = [
            "node.environment=test", "node.bind-ip=127.0.0.1", "node.internal-address=127.0.0.1",
            f"http-server.http.port={port}", f"discovery.uri=http://127.0.0.1:{port}", "web-ui.enabled=false",
            "http-server.log.enabled=false", "task.concurrency=1", "query.max-history=10",
            "query.min-expire-age=5s", "failure-detector.enabled=false", "discovery.max-age=1h",
        ]  # fmt: skip
        (folder / "config").write_text("\n".join(settings))
        command = [
            CONDA_SERVERS / "bin" / "java", "-Xmx2G", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
            "-XX:ReservedCodeCacheSize=256m", "-Duser.timezone=America/Lima", "-Dconfig=config",
            "-cp", f"{home}/lib/*", "io.trino.server.TrinoServer",
        ]  # fmt: skip
        with serving(command, lambda: "SERVER STARTED" in (folder / "log").read_text(), folder):
            _wait_for_its_node(port)
            yield f"trino://dq@127.0.0.1:{port}/memory/default"


def _wait_for_its_node(port):
    """Trino lists its nodes every five seconds, and may lack its own in the first lists."""
    import trino

    cursor, steady_since = trino.dbapi.connect("127.0.0.1", port, "dq").cursor(), time.monotonic()

    def has_been_steady():
        nonlocal steady_since
        try:
            cursor.execute("create table if not exists memory.default.warm_up as select 1 as x").fetchall()
            cursor.execute("select x, count(*) from memory.default.warm_up group by x").fetchall()
        except trino.exceptions.Error:
            steady_since = time.monotonic()
        time.sleep(0.5)
        return time.monotonic() - steady_since > 12

    wait_until(has_been_steady)
    cursor.execute("drop table memory.default.warm_up").fetchall()


@contextmanager
def spark_server():
    """One local JVM serves classic sessions, Spark Connect and HiveServer2."""
    require(
        installed("pyspark") and program("java"), "Spark is missing: pip install 'dqkit[spark]', and Java 17"
    )
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory(prefix="dqkit-") as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        java = (
            f"-Dderby.system.home={folder} -Djava.io.tmpdir={folder} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
        )
        settings = {
            "spark.master": "local[2]",
            "spark.log.level": "OFF",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.memory": "2g",
            "spark.driver.extraJavaOptions": f"{java} -XX:ReservedCodeCacheSize=256m",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": f"{folder}/warehouse",
            "spark.sql.session.timeZone": "America/Lima",
            # Tests have a few rows, on which compiling a query takes longer than running it.
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.adaptive.enabled": "false",
            "spark.sql.codegen.wholeStage": "false",
            "spark.sql.codegen.factoryMode": "NO_CODEGEN",
            "spark.sql.artifact.isolation.enabled": "false",
            "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": str(free_port()),
            "spark.hadoop.hive.server2.thrift.bind.host": "127.0.0.1",
            "spark.hadoop.hive.server2.thrift.port": str(free_port()),
            "spark.hadoop.hive.server2.webui.port": "0",
            "spark.hadoop.hive.server2.logging.operation.enabled": "false",
            "spark.hadoop.hive.exec.scratchdir": f"{folder}/scratch",
            "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        }
        session = SparkSession.builder.config(map=settings).getOrCreate()
        try:
            yield session
        finally:
            java_process = SparkContext._gateway.proc
            session.stop()
            java_process.kill()
            java_process.wait()


@pytest.fixture(scope="session")
def postgres_url():
    with postgres_server() as url:
        yield url


@pytest.fixture(scope="session")
def mariadb_url():
    with mariadb_server() as url:
        yield url


@pytest.fixture(scope="session")
def mysql_url():
    with mysql_server() as url:
        yield url


@pytest.fixture(scope="session")
def trino_url():
    with trino_server() as url:
        yield url


@pytest.fixture(scope="session")
def spark():
    with spark_server() as session:
        yield session


@pytest.fixture(scope="session")
def spark_connect_url(spark):
    require(installed("grpc"), "Spark Connect is missing: pip install 'dqkit[spark]'")
    return f"sc://127.0.0.1:{spark.conf.get('spark.connect.grpc.binding.port')}"


@pytest.fixture(scope="session")
def spark_connect(spark_connect_url):
    from pyspark.sql.connect.session import SparkSession

    session = SparkSession(spark_connect_url)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def hive_url(spark):
    require(installed("impala"), "The HiveServer2 driver is missing: pip install 'dqkit[hive]'")
    thrift_server = spark._jvm.org.apache.spark.sql.hive.thriftserver.HiveThriftServer2
    thrift_server.startWithContext(spark._jsparkSession.sqlContext())
    port = int(spark.conf.get("spark.hadoop.hive.server2.thrift.port"))
    wait_until(lambda: is_listening(port))
    return f"hive://dq@127.0.0.1:{port}/default"
