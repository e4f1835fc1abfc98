"""An OpenAI-style server on loopback that answers any of focal's requests after a varied delay."""

import hashlib
import json
import math
import random
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

# The spread of the delays' logarithm. At 0.6 the slowest reply in a hundred takes four times the median.
SPREAD = 0.6
# With the reply's number, a summary has 40 words.
FILLER = 2 * (
    "It checks its arguments, updates the state that they point to, and then reports the failure of any callee. "
)


@dataclass(frozen=True)
class Exchange:
    """One request. Each summary carries its exchange's number, so a prompt shows which replies it needed."""

    number: int
    seconds: float
    needs: frozenset[int]
    characters: int


def fill(schema: dict[str, Any], text: str) -> object:
    match schema["type"]:
        case "object":
            return {name: fill(field, text) for name, field in schema["properties"].items()}
        case "array":
            return []
        case "boolean":
            return False
        case _:
            return text


class MockModel(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, mean_delay: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.mean_delay = mean_delay
        self.exchanges: list[Exchange] = []
        self.lock = threading.Lock()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/v1"

    def answer(self, request: dict[str, Any]) -> dict[str, object]:
        prompt = "\n".join(message["content"] for message in request["messages"])
        # The last line names the function, so each function is as slow in one run as in the next.
        seed = hashlib.sha256(prompt.rpartition("\n")[2].encode()).digest()
        seconds = random.Random(seed).lognormvariate(math.log(self.mean_delay) - SPREAD**2 / 2, SPREAD)
        needs = frozenset(int(number) for number in re.findall(r"<reply (\d+)>", prompt))
        with self.lock:
            exchange = Exchange(len(self.exchanges), seconds, needs, len(prompt))
            self.exchanges.append(exchange)
        time.sleep(seconds)
        schema = request["response_format"]["json_schema"]["schema"]
        content = json.dumps(fill(schema, f"<reply {exchange.number}> {FILLER}"))
        return {
            "choices": [{"message": {"content": content}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": len(prompt) // 4, "completion_tokens": len(content) // 4},
        }


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: MockModel

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps(self.server.answer(request)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serve(mean_delay: float) -> Iterator[MockModel]:
    with MockModel(mean_delay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
