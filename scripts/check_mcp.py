#!/usr/bin/env python3
"""Drives every tool of `focal mcp` with the official client SDK: alone, and while another process summarizes."""

import argparse
import asyncio
import json
import os
import shutil
import subprocess
import tempfile
import threading
import warnings
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from mcp import Client, MCPError, StdioServerParameters
from mcp.types import TextContent

from mock_model import MockModel

FIXTURE = Path(__file__).resolve().parent.parent / "fixtures" / "range"
FOCAL = "QuicRangeCompact"
MAX_REPLY_BYTES = 30_000
# Long enough to outlast the tool calls, which let one reply through each, and to overflow a reply.
CHAIN_LENGTH = 200
CHAIN_TOP = f"Link{CHAIN_LENGTH - 1}"
ENDLESS = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
# Only so that a hang ends.
PATIENCE = 120


class Agent:
    """A client that notes which tools have answered it."""

    def __init__(self, client: Client, before_call: Callable[[], None]) -> None:
        self.client = client
        self.before_call = before_call
        self.driven: set[str] = set()

    async def reply(self, tool: str, arguments: dict[str, Any], *, is_error: bool) -> str:
        self.before_call()
        result = await self.client.call_tool(tool, arguments)
        [content] = result.content
        assert isinstance(content, TextContent)
        assert result.is_error == is_error, (tool, arguments, content.text)
        assert len(content.text.encode()) <= MAX_REPLY_BYTES, (tool, arguments)
        return content.text

    async def text(self, tool: str, **arguments: object) -> str:
        self.driven.add(tool)
        return await self.reply(tool, arguments, is_error=False)

    async def json(self, tool: str, **arguments: object) -> dict[str, Any]:
        reply: dict[str, Any] = json.loads(await self.text(tool, json=True, **arguments))
        return reply

    async def refused(self, advice: str, tool: str, **arguments: object) -> None:
        message = await self.reply(tool, arguments, is_error=True)
        assert advice in message, (tool, arguments, message)


class GatedModel(MockModel):
    """Holds each reply until it is let through, so a run lasts as long as the test needs on any machine."""

    def __init__(self) -> None:
        super().__init__(mean_delay=0.005)
        self.asked = threading.Event()
        self.gate = threading.Semaphore(0)

    def answer(self, request: dict[str, Any]) -> dict[str, object]:
        self.asked.set()
        self.gate.acquire()
        return super().answer(request)


def make_project(project: Path) -> Path:
    """A committed copy of the fixture, with a long chain of calls, namesakes, a long file, secrets, and one edit."""
    shutil.copytree(FIXTURE, project, ignore=shutil.ignore_patterns(".focal", "build"))
    links = (f"int Link{n}(int x) {{ return Link{n - 1}(x) + {n}; }}\n" for n in range(1, CHAIN_LENGTH))
    (project / "src/chain.c").write_text("int Link0(int x) { return x; }\n" + "".join(links))
    (project / "src/level.c").write_text(
        "int SensorRead(void);\nint Level(void) { return SensorRead() > 9 ? 1 : 0; }\n"
    )
    for twin in ("src/left.c", "src/right.c"):
        (project / twin).write_text("static int Twin(void) { return 1; }\n")
    (project / "notes.txt").write_text("".join(f'"Größe" {n}\n' for n in range(9000)), encoding="utf-8")
    (project / ".gitignore").write_text("keys.txt\n")
    for secret in (".env", "keys.txt", "../outside.c"):
        (project / secret).write_text("secret\n")
    (project / "link.c").symlink_to("../outside.c")
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm start"):
        subprocess.run(["git", *command.split()], cwd=project, env=environment, check=True)
    source = project / "src/range.c"
    source.write_text(source.read_text().replace("Capacity / 4", "Capacity / 8"))
    return project


def names(items: list[dict[str, Any]]) -> list[str]:
    return [item["name"] for item in items]


async def navigate(agent: Agent, project: Path) -> None:
    assert (await agent.json("project_info"))["root"] == str(project)
    [symbol] = (await agent.json("find_symbols", pattern="*Compact", kinds=["function"], file="src"))["symbols"]
    assert (symbol["name"], symbol["file"]) == (FOCAL, "src/range.c")
    lines = {key: symbol[key] for key in ("file", "start_line", "end_line")}
    source = await agent.json("source", function=FOCAL)
    assert source["text"].startswith(f"bool {FOCAL}(") and (project / "src/range.c").read_text().endswith(
        source["text"]
    )
    assert await agent.json("source", **lines) == source

    found = await agent.json("search", query="what shrinks a Range->*?", kinds=["function"], file="src", limit=3)
    assert len(found["hits"]) == 3 and "QuicRangeShrink" in names(found["hits"]) and found["model"] is None

    callers = await agent.json("callers", function="QuicRangeShrink")
    assert {call["caller"]["name"] for call in callers["calls"]} == {FOCAL, "QuicRangeRemoveSubranges"}
    callees = await agent.json("callees", function="QuicRangeShrink", depth=2)
    assert {("PlatformAlloc", 1), ("malloc", 2)} <= {(call["callee_name"], call["depth"]) for call in callees["calls"]}
    said = await agent.text("callers", function="QuicRangeShrink", wait_for_previous=True)
    assert [line.split(": ")[1] for line in said.splitlines()] == [
        f"{caller} -> QuicRangeShrink" for caller in ("QuicRangeRemoveSubranges", FOCAL)
    ]
    path = await agent.json("path", **{"from": FOCAL, "to": "PlatformAlloc"})
    assert [call["callee_name"] for call in path["calls"]] == ["QuicRangeShrink", "PlatformAlloc"]
    impact = await agent.json("impact")
    assert names(impact["changed"]) == ["QuicRangeCalculateShrinkLength"]
    assert "TestRemoveReleasesMemory" in names(impact["tests"])

    (project / "src/added.c").write_text("int Added(void) { return 1; }\n")
    assert (await agent.json("sql", query="SELECT file FROM symbols WHERE name = 'Added'"))["rows"] == [["src/added.c"]]
    (project / "src/added.c").unlink()
    tables = {table["name"]: table for table in (await agent.json("schema"))["tables"]}
    columns = names(tables["calls"]["columns"])
    calls = await agent.json("sql", query=f"SELECT {', '.join(columns)} FROM calls WHERE callee_name = 'malloc'")
    assert calls["columns"] == columns and "src/alloc_posix.c" in [row[3] for row in calls["rows"]]


async def describe(agent: Agent) -> None:
    await agent.refused("`build`", "show", function=FOCAL)
    closure = names((await agent.json("build", functions=[FOCAL]))["functions"])
    assert {FOCAL, "QuicRangeShrink", "PlatformAlloc"} <= set(closure) and "QuicRangeGrow" not in closure
    assert names((await agent.json("build", changed="HEAD"))["focals"]) == ["QuicRangeCalculateShrinkLength"]
    assert names((await agent.json("build", paths=["src/alloc_posix.c"]))["focals"]) == [
        "PlatformAlloc",
        "PlatformFree",
    ]

    assert "└─ QuicRangeShrink (src/range.c" in await agent.text("show", function=FOCAL)
    described: list[str] = []
    while (work := await agent.json("next", functions=[FOCAL]))["status"] == "ready":
        [task] = work["assignments"]
        assert task["name"] in task["prompt"] and "summary" in task["schema"]["properties"]
        record: dict[str, object] = {field: [] for field in task["schema"]["required"]}
        verdict = await agent.json("submit", ticket=task["ticket"], record=record | {"summary": ""})
        assert verdict["status"] == "rejected" and verdict["complaints"]
        record["summary"] = f"About {task['name']}."
        assert (await agent.json("submit", ticket=task["ticket"], record=record, model="m"))["status"] == "accepted"
        described.append(task["name"])
    assert (work["status"], work["remaining"]) == ("complete", 0)
    assert sorted(described) == sorted(closure) and described[-1] == FOCAL

    shown = await agent.json("show", function=FOCAL)
    assert (shown["state"], shown["summary"], shown["model"]) == ("done", f"About {FOCAL}.", "m")
    assert "Range->Subranges != NULL" in [condition["expr"] for condition in shown["preconditions"]]
    info = await agent.json("project_info")
    assert FOCAL in names(info["focals"]) and info["states"]["done"] >= len(closure) and info["files_indexed"] > 5

    brief = await agent.text("brief", function=FOCAL)
    for part in ("typedef struct", "range.h", "About QuicRangeShrink.", "TestCompactMergesEvenWithoutMemory"):
        assert part in brief, part
    assert len(await agent.text("brief", function=FOCAL, budget_tokens=1500)) < len(brief)
    assert "About QuicRangeShrink." in json.dumps(await agent.json("brief", function=FOCAL))


async def run_code(agent: Agent, project: Path) -> None:
    hints = {tool.name: tool.annotations for tool in (await agent.client.list_tools()).tools}
    running = {name for name, hint in hints.items() if hint and hint.destructive_hint and not hint.read_only_hint}
    assert running == {"verify", "test", "try_test"}
    await agent.refused("unknown field `run`", "verify", functions=["Level"], run="true")
    [level] = (await agent.json("verify", functions=["Level"], stubs=["Sensor*"], runs=500, mutants=2))["functions"]
    assert level["branches"] == 2 and "open_branches" not in level
    test = 'int puts(const char *);\nFOCAL_TEST(low) { puts("printed"); FOCAL_CHECK(Level() == 1); }'
    trial = await agent.json("try_test", function="Level", test=test, stubs=["Sensor*"])
    assert trial["compiles"] and not trial["passes"] and "output" not in trial and "line 2" in trial["errors"][0]
    said = await agent.text("try_test", function="Level", test=test, stubs=["Sensor*"])
    assert "it fails" in said and "printed\n" not in said, said
    for out in ("../beside", ".git/hooks", "link.c", "."):
        await agent.refused("inside the project", "test", functions=["Link0"], out=out)
    [written] = (await agent.json("test", functions=["Link0"], out="generated", runs=100, mutants=2))["files"]
    assert written["tests"] > 0 and "Link0(" in (project / "generated" / written["file"]).read_text()
    assert "They reached" in await agent.text("brief", function="Link0")


async def meet_bounds(agent: Agent, project: Path) -> None:
    chain = await agent.json("callees", function=CHAIN_TOP, depth=CHAIN_LENGTH)
    assert chain["is_truncated"]
    assert chain["cuts"] == [{"at": "/calls", "kept": len(chain["calls"]), "total": CHAIN_LENGTH - 1}]
    calls, page = chain["calls"], 1
    while chain.get("is_truncated"):
        page += 1
        assert f"page: {page}" in chain["note"]
        chain = await agent.json("callees", function=CHAIN_TOP, depth=CHAIN_LENGTH, page=page)
        calls += chain["calls"]
    assert [call["callee_name"] for call in calls] == [f"Link{n}" for n in reversed(range(CHAIN_LENGTH - 1))]
    await agent.refused(f"The last is {page}", "callees", function=CHAIN_TOP, depth=CHAIN_LENGTH, json=True, page=99)
    await agent.refused("not kept", "build", functions=[FOCAL], page=2)
    text, page = await agent.text("source", file="notes.txt"), 2
    while text.endswith(notice := f"\n[Cut to fit. For more, repeat the call with page: {page}.]"):
        text, page = text.removesuffix(notice) + await agent.text("source", file="notes.txt", page=page), page + 1
    assert text == "notes.txt:1-9000 of 9000 lines\n" + (project / "notes.txt").read_text(encoding="utf-8")
    assert "Raise `limit`" in await agent.text("find_symbols", limit=3)
    symbols = await agent.json("find_symbols", limit=3)
    assert len(symbols["symbols"]) == 3 and symbols["is_truncated"]
    rows = await agent.json("sql", query=f"{ENDLESS} SELECT i FROM n", limit=2)
    assert (rows["rows"], rows["cut_by"]) == ([[1], [2]], "rows")
    rows = await agent.json("sql", query=f"{ENDLESS} SELECT hex(zeroblob(900)) FROM n")
    assert rows["cut_by"] == "bytes" and {len(value) for [value] in rows["rows"]} == {1800}
    pages = [await agent.json("source", file="notes.txt")]
    while pages[-1]["is_truncated"]:
        pages.append(await agent.json("source", file="notes.txt", start_line=pages[-1]["end_line"] + 1))
    assert len(pages) > 1
    assert "".join(page["text"] for page in pages) == (project / "notes.txt").read_text(encoding="utf-8")


async def make_mistakes(agent: Agent, project: Path) -> None:
    for path in (".env", "keys.txt", ".git/config", "../outside.c", "link.c", str(project.parent / "outside.c")):
        await agent.refused("no file of the project", "source", file=path)
    for query in ("DELETE FROM records", "ATTACH ':memory:' AS other", "PRAGMA user_version = 9"):
        await agent.refused("read-only", "sql", query=query)
    await agent.refused(f"did you mean {FOCAL}", "callers", function="QuicRangeCompcat")
    await agent.refused("in its place:\nTwin (src/left.c:1)\nTwin (src/right.c:1)", "source", function="Twin")
    assert (await agent.json("source", function="Twin", file="right.c"))["file"] == "src/right.c"
    await agent.refused("missing field `function`", "brief")
    await agent.refused("unknown field `dept`", "callees", function=FOCAL, dept=2)
    await agent.refused("just one of", "build", functions=[FOCAL], changed="HEAD")
    await agent.refused("no revision", "impact", revision="nowhere")
    await agent.refused("ticket", "submit", ticket="torn", record={})
    try:
        await agent.client.call_tool("describe", {})
    except MCPError as error:
        assert "find_symbols" in str(error)
    else:
        raise AssertionError("an unknown tool was taken")


async def interrupt(agent: Agent, *, can_ping: bool) -> None:
    running = asyncio.Event()

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        running.set()

    endless = {"query": f"{ENDLESS} SELECT count(*) FROM n"}
    slow = asyncio.create_task(agent.client.call_tool("sql", endless, progress_callback=on_progress))
    await asyncio.wait_for(running.wait(), PATIENCE)
    if can_ping:
        with warnings.catch_warnings(action="ignore"):  # The newest revision of the protocol has no ping.
            await agent.client.send_ping()
    assert (await agent.json("sql", query="SELECT 1"))["rows"] == [[1]]
    assert slow.cancel(), "the other calls waited for the slow one"
    with suppress(asyncio.CancelledError):
        await slow
    assert (await agent.json("sql", query="SELECT 2"))["rows"] == [[2]]


@asynccontextmanager
async def connect(focal: Path, project: Path, mode: Literal["auto", "legacy"]) -> AsyncIterator[Client]:
    server = StdioServerParameters(command=str(focal), args=["mcp", "--project", str(project)])
    async with Client(server, mode=mode, read_timeout_seconds=PATIENCE) as client:
        assert client.instructions and "brief" in client.instructions
        yield client


async def drive_every_tool(agent: Agent, project: Path) -> None:
    await navigate(agent, project)
    await describe(agent)
    await run_code(agent, project)
    await meet_bounds(agent, project)
    await make_mistakes(agent, project)
    offered = {tool.name for tool in (await agent.client.list_tools()).tools}
    assert offered == agent.driven, f"offered and not driven, or the reverse: {offered ^ agent.driven}"
    print(f"protocol {agent.client.protocol_version}: drove all {len(offered)} tools")


async def check_alone(focal: Path, project: Path) -> None:
    async with connect(focal, project, "auto") as client:
        agent = Agent(client, before_call=lambda: None)
        await drive_every_tool(agent, project)
        await interrupt(agent, can_ping=False)


async def check_while_summarizing(focal: Path, project: Path) -> None:
    model = GatedModel()
    threading.Thread(target=model.serve_forever, daemon=True).start()
    command = [str(focal), "summarize", CHAIN_TOP, "--llm", "openai", "--model", "mock", "--base-url", model.url]
    run = subprocess.Popen(command, cwd=project, env={}, stdout=subprocess.DEVNULL)
    try:
        assert model.asked.wait(PATIENCE)
        async with connect(focal, project, "legacy") as client:
            held = await Agent(client, before_call=lambda: None).json("next", functions=[CHAIN_TOP])
            assert (held["status"], held["leased"]) == ("waiting", 1), "the run's function was handed out"
            agent = Agent(client, before_call=model.gate.release)
            await drive_every_tool(agent, project)
            await interrupt(agent, can_ping=True)
            query = "SELECT count(*) FROM functions WHERE model = 'mock'"
            [[meanwhile]] = (await agent.json("sql", query=query))["rows"]
            assert run.poll() is None and 0 < meanwhile < CHAIN_LENGTH
            model.gate.release(2 * CHAIN_LENGTH)
            assert await asyncio.to_thread(run.wait, PATIENCE) == 0
            assert (await agent.json("sql", query=query))["rows"] == [[CHAIN_LENGTH]]
            assert len(model.exchanges) == CHAIN_LENGTH, "a function was asked about twice"
            print(f"another process stored {meanwhile} records meanwhile, and then finished")
    finally:
        run.kill()
        model.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("focal", type=Path, help="the binary")
    focal = parser.parse_args().focal.resolve()
    for check in (check_alone, check_while_summarizing):
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(check(focal, make_project(Path(scratch).resolve() / "range")))


if __name__ == "__main__":
    main()
