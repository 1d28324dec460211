"""Loopback servers that hold senders to each service's contract."""

import base64
import hashlib
import hmac
import json
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

from dqkit.alerts import Notice
from tests.servers import free_port

TOKEN = "hooktoken5f3a9c71"
SECRET = "SECsigning-77b2e0"
SID = "AC" + "1" * 32
NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def notice(**fields):
    usual = {"title": "orders is blocked", "lines": ("rows: 0",), "topic": "monitor:orders", "period": NOON}
    return Notice(**usual | fields)


def signature(key, message):
    return base64.b64encode(hmac.new(key.encode(), message.encode(), hashlib.sha256).digest()).decode()


class Service:
    """`accepted` holds the bodies that were taken, and `texts` what people would read."""

    def __init__(self, kind):
        self.kind, self.port = kind, free_port()
        self.url = f"http://127.0.0.1:{self.port}/hook/{TOKEN}?access_token={TOKEN}"
        self.accepted, self.texts, self.requests = [], [], 0
        self.secret = self.failing = self.reply = self.server = None
        self.throttled = False
        self.asked, self.answering = threading.Event(), threading.Event()
        self.answering.set()
        self.last_taken = float("-inf")

    def start(self):
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                raw = self.rfile.read(int(self.headers["Content-Length"]))
                status, answer = service.answer(self, raw)
                self.send_response(status)
                if status == 429:
                    self.send_header("Retry-After", "30")
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def stop(self):
        self.answering.set()
        self.server.shutdown()
        self.server.server_close()

    def answer(self, request, raw):
        self.requests += 1
        failing = self.failing
        self.asked.set()
        self.answering.wait(30)
        if self.reply:
            return 200, self.reply
        if failing:
            return failing, {"message": f"cannot POST {request.path}"}
        if self.kind == "twilio":
            return self.twilio(request, dict(parse_qsl(raw.decode())))
        query = dict(parse_qsl(urlsplit(request.path).query))
        if query.get("access_token") != TOKEN or "json" not in request.headers["Content-Type"]:
            return 404, {}
        return getattr(self, self.kind)(json.loads(raw), len(raw), query)

    def take(self, body, text):
        self.accepted.append(body)
        self.texts.append(text)
        self.last_taken = time.monotonic()

    def dingtalk(self, body, size, query):
        stamp = query.get("timestamp", "0")
        fresh = abs(int(stamp) / 1000 - time.time()) < 3600
        if self.secret and not (fresh and query["sign"] == signature(self.secret, f"{stamp}\n{self.secret}")):
            return 200, {"errcode": 310000, "errmsg": "sign not match"}
        if self.throttled or len(self.accepted) >= 20:
            return 200, {"errcode": 130101, "errmsg": "send too fast"}
        if size > 20_000 or body["msgtype"] != "text":
            return 200, {"errcode": 460101, "errmsg": "message too long"}
        self.take(body, body["text"]["content"])
        return 200, {"errcode": 0, "errmsg": "ok"}

    def lark(self, body, size, _):
        stamp = body.get("timestamp", "0")
        fresh = abs(int(stamp) - time.time()) < 3600
        if self.secret and not (fresh and body["sign"] == signature(f"{stamp}\n{self.secret}", "")):
            return 200, {"code": 19021, "msg": "sign match fail"}
        if self.throttled or time.monotonic() - self.last_taken < 0.2:
            return 200, {"code": 11232, "msg": "frequency limited"}
        if size > 20_000 or body["msg_type"] != "text":
            return 200, {"code": 9499, "msg": "bad request"}
        self.take(body, body["content"]["text"])
        return 200, {"code": 0, "msg": "success"}

    def wecom(self, body, *_):
        if self.throttled or len(self.accepted) >= 20:
            return 200, {"errcode": 45009, "errmsg": "api freq out of limit"}
        if len(body["text"]["content"].encode()) > 2_048 or body["msgtype"] != "text":
            return 200, {"errcode": 40058, "errmsg": "content exceed max length"}
        self.take(body, body["text"]["content"])
        return 200, {"errcode": 0, "errmsg": "ok"}

    def slack(self, body, *_):
        if self.throttled or time.monotonic() - self.last_taken < 1:
            return 429, "rate_limited"
        if len(body["text"]) > 4_000:
            return 400, "msg_too_long"
        self.take(body, body["text"])
        return 200, "ok"

    def teams(self, body, size, _):
        if self.throttled:
            return 429, {}
        (attachment,) = body["attachments"]
        if size > 28_000 or attachment["contentType"] != "application/vnd.microsoft.card.adaptive":
            return 413, {}
        runs = [run for block in attachment["content"]["body"] for run in block["inlines"]]
        self.take(body, "\n".join(run["text"] for run in runs))
        return 202, {}

    def webhook(self, body, *_):
        if self.throttled:
            return 429, {}
        self.take(body, body["dqkit"]["text"])
        return 200, {}

    def apprise(self, body, *_):
        self.take(body, f"{body['title']}\n{body['message']}")
        return 200, {}

    def twilio(self, request, form):
        if (
            request.headers["Authorization"]
            != "Basic " + base64.b64encode(f"{SID}:{TOKEN}".encode()).decode()
        ):
            return 401, {"code": 20003, "message": "Authenticate"}
        if self.throttled:
            return 429, {"code": 20429, "message": "Too many requests"}
        call = request.path.endswith("Calls.json")
        if len(form["Twiml" if call else "Body"]) > (4_000 if call else 1_600):
            return 400, {"code": 21617, "message": "Too long"}
        said = list(ElementTree.fromstring(form["Twiml"])) if call else []
        if any(verb.tag != "Say" or len(verb) for verb in said):
            return 400, {"code": 12200, "message": "Not plain speech"}
        text = "\n".join(verb.text for verb in said) if call else form["Body"]
        self.take({"by": "call" if call else "sms", "to": form["To"]}, text)
        return 201, {}
