"""A scenario against real Prometheus and Alertmanager (Debian's prometheus and prometheus-alertmanager)."""

import contextlib
import json
import shutil
import socket
import subprocess
import time
import urllib.request
from datetime import datetime, timedelta, timezone
from urllib.parse import urlencode, urlsplit

import pytest

from calling import serving, wait_for
from goldgate.benchmarks.agents.scenarios.alerts import Watch
from goldgate.benchmarks.agents.scenarios.reader import AlertSource
from goldgate.benchmarks.agents.scenarios.run_steps import Blocked, Rig
from goldgate.benchmarks.agents.scenarios.steps import Step

PROMETHEUS = shutil.which("prometheus")
ALERTMANAGER = shutil.which("prometheus-alertmanager") or shutil.which("alertmanager")

pytestmark = pytest.mark.skipif(not (PROMETHEUS and ALERTMANAGER), reason="needs Prometheus and Alertmanager")

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url, body=None):
    request = urllib.request.Request(url, body and json.dumps(body).encode(), {"Content-Type": "application/json"})
    with contextlib.suppress(OSError), _DIRECT.open(request, timeout=10) as reply:
        return reply.read().decode() or "done"
    return ""


@contextlib.contextmanager
def started(program, folder, config, *flags):
    """JSON is YAML, so it does for the configuration."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    (folder / "config.yml").write_text(json.dumps(config))
    command = [program, f"--config.file={folder / 'config.yml'}", f"--web.listen-address={address}", *flags]
    with open(folder / "log", "wb") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            wait_for(lambda: process.poll() is not None or fetch(f"http://{address}/-/ready"))
            assert process.poll() is None, (folder / "log").read_text()
            yield f"http://{address}"
        finally:
            process.kill()


@pytest.fixture
def alertmanager(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alertmanager")
    config = {"route": {"receiver": "nobody"}, "receivers": [{"name": "nobody"}]}
    with started(ALERTMANAGER, folder, config, f"--storage.path={folder}", "--cluster.listen-address=") as url:
        yield url


@pytest.fixture
def prometheus(tmp_path, tmp_path_factory, alertmanager):
    """It scrapes a service whose queue fills, and whose orders fail, while the file `paused` exists."""

    def metrics(_):
        paused = (tmp_path / "paused").exists()
        body = f"orders_failing {int(paused)}\nqueue_depth {500 * paused}\nqueue_capacity 500\n".encode()
        return lambda file: file.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\n\r\n" + body)

    folder = tmp_path_factory.mktemp("prometheus")
    rules = [{"alert": "OrdersFailing", "expr": "orders_failing > 0"}, {"alert": "Watchdog", "expr": "vector(1)"}]
    (folder / "rules.yml").write_text(json.dumps({"groups": [{"name": "shop", "rules": rules}]}))
    with serving(metrics) as service:
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.yml"],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [urlsplit(alertmanager).netloc]}]}]},
            "scrape_configs": [{"job_name": "shop", "static_configs": [{"targets": [urlsplit(service).netloc]}]}],
        }
        flags = f"--storage.tsdb.path={folder / 'data'}", "--rules.alert.resend-delay=2s"
        with started(PROMETHEUS, folder, config, *flags) as url:
            wait_for(lambda: "Watchdog" in fetch(f"{alertmanager}/api/v2/alerts"))
            yield url


def test_a_scenario_from_real_alert_to_real_query(goldgate, serve, tmp_path, prometheus, alertmanager):
    def query(text):
        return f"{prometheus}/api/v1/query?{urlencode({'query': text})}"

    def agent(request):
        alerts.append(request["knobs"]["alert"])
        trace = [{"tool": "promql", "query": name, "result": json.loads(fetch(query(name)))} for name in gauges]
        claims = [
            {"text": f"{one['query']} is {one['result']['data']['result'][0]['value'][1]}", "evidence": [one]}
            for one in trace
        ]
        found = {"conclusion": "The queue is full.", "conviction": "validated", "claims": claims, "trace": trace}
        # The third finding makes its figure up, in its trace too.
        return json.loads(json.dumps(found).replace("500", "9000")) if len(alerts) == 3 else found

    alerts, gauges = [], ("queue_depth", "queue_capacity")
    scenarios = {
        "healthy": {"http": query("orders_failing == 0"), "expect": "orders_failing", "wait": 60},
        "alert": {"alertmanager": alertmanager, "labels": {"alertname": "OrdersFailing"}, "wait": 60},
        "tools": {"promql": {"http": prometheus + "/api/v1/query?query={{query}}"}},
        "scenarios": [
            {
                "id": "full-queue",
                "inject": {"run": ["touch", "paused"]},
                "revert": {"run": ["rm", "-f", "paused"]},
                "cause": {"must_all": ["queue", "full"]},
            }
        ],
    }
    (tmp_path / "faults.json").write_text(json.dumps(scenarios))
    run = goldgate("run", "scenarios", "--gold", "faults.json", "--http", serve(agent))
    assert (run.code, run.result["validity"]) == (0, "VALID"), run.err
    assert [trial["verdict"] for trial in run.result["trials"]] == ["pass", "pass", "fail"]
    assert 'does not give "9000"' in run.result["trials"][2]["reason"]
    # One rule keeps its fingerprint, so only the start tells two firings apart.
    assert (len({alert["fingerprint"] for alert in alerts}), len({alert["startsAt"] for alert in alerts})) == (1, 3)
    assert not (tmp_path / "paused").exists() and "OrdersFailing" not in fetch(f"{alertmanager}/api/v2/alerts")


def test_an_alert_that_is_sent_again_or_silenced_is_not_new(tmp_path, alertmanager):
    def moment(seconds):
        return (datetime.now(timezone.utc) + timedelta(seconds=seconds)).isoformat()

    def send(name):
        assert fetch(
            f"{alertmanager}/api/v2/alerts",
            [{"labels": {"alertname": name}, "endsAt": moment(600), "startsAt": moment(0)}],
        )

    watch, source = Watch(Rig(tmp_path)), AlertSource(Step(url=f"{alertmanager}/api/v2/alerts", wait=0.3), {})
    send("Old")
    before = watch.settle(source)
    time.sleep(0.01)
    send("Old")
    matcher = {"name": "alertname", "value": "Muted", "isRegex": False}
    silence = {"matchers": [matcher], "startsAt": moment(0), "endsAt": moment(600), "createdBy": "t", "comment": "t"}
    assert fetch(f"{alertmanager}/api/v2/silences", silence)
    send("Muted")
    with pytest.raises(Blocked, match="silenced, inhibited, or fired before"):
        watch.new_alert(source, before)
    send("New")
    assert watch.new_alert(source, before).content["labels"] == {"alertname": "New"}
