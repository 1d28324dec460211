"""How long alerts hold up a run, whatever the receiver does, and how fast a backlog drains."""

import logging
import os
import tempfile
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import polars as pl

import dqkit as dq
from dqkit import rules as r
from dqkit.alerting.outbox import notify
from dqkit.alerts import Notice

HOOK = dq.Subscription("webhook", url="${BENCHMARK_HOOK}")


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(30 * (self.path == "/hanging"))
        self.send_response(500 if self.path == "/failing" else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


def run_seconds(folder, subscriptions):
    ws = dq.Workspace(folder)
    ws.save(dq.Monitor("orders", rules=[r.not_null("id")], subscriptions=subscriptions))
    began = time.perf_counter()
    ws.run("orders", data=pl.DataFrame({"id": [1, None]}))
    return time.perf_counter() - began


def backlog_seconds(folder, count):
    ws, subscription = dq.Workspace(folder), dq.Subscription("callback", callback=id)
    began = time.perf_counter()
    for number in range(count):
        notify(ws, Notice(title="Blocked", topic=str(number), period=datetime.now(UTC)), [subscription])
    assert ws.send_alerts() == count
    return time.perf_counter() - began


def main():
    logging.getLogger("dqkit.alerts").setLevel(logging.ERROR)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Receiver)
    Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        for state in ("cold", "healthy", "failing", "hanging"):
            os.environ["BENCHMARK_HOOK"] = f"http://127.0.0.1:{server.server_port}/{state}"
            print(f"{f'Run, {state} receiver':<28}{run_seconds(f'{folder}/{state}', [HOOK]):7.3f} s")
        print(f"{'Run, no subscription':<28}{run_seconds(f'{folder}/none', []):7.3f} s")
        for count in (30, 300):
            print(f"{f'Queue and send {count:,}':<28}{backlog_seconds(f'{folder}/{count}', count):7.3f} s")


if __name__ == "__main__":
    main()
