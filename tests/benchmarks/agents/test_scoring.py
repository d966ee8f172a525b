"""The rules that score a finding, as tables."""

import pytest

from goldgate.benchmarks.agents.scenarios.conclusion import Claim, Finding, Hypothesis, Lookup
from goldgate.benchmarks.agents.scenarios.reader import Cause, Scenario
from goldgate.benchmarks.agents.scenarios.scoring import assess
from goldgate.benchmarks.agents.scenarios.support import Rerun, weigh_claims

POOL = Cause(answer_any=("connection pool",))
OTHERS = [POOL, Cause(answer_any=("disk is full",)), Cause(answer_any=("bad release",))]
LOG = Lookup("logs", "ERROR", "ERROR connection pool exhausted: 20 of 20 in use")
GAUGE = Lookup("metrics", "pool_waiting", "pool_waiting 41")


def holds(*arguments):
    return all(grade.correct for grade in assess(*arguments).axes.values())


def scenario(**more):
    return Scenario("s", (), (), None, (), **more)


def found(conclusion, conviction="supported", claims=((LOG.result, LOG),), hypotheses=()):
    cited = tuple(Claim(text, (lookup,)) for text, lookup in claims)
    return Finding(conclusion, conviction, tuple(hypotheses), cited, tuple(lookup for _, lookup in claims))


def support(claim, result, traced=None, again=None, query="q"):
    lookup = Lookup("tool", query, result)
    trace = (Lookup("tool", query, result if traced is None else traced),)
    return weigh_claims(
        Finding("", "supported", (), (Claim(claim, (lookup,)),), trace), {lookup.key: again} if again else {}
    )[0]


@pytest.mark.parametrize(
    ("claim", "result", "stands"),
    [
        ("The queue holds 500 jobs.", "queue_depth 500", True),
        ("The queue holds 50 jobs.", "queue_depth 500", False),
        ("The queue holds 1,200 jobs.", {"queue": {"depth": 1200}}, True),
        ("93% of requests fail.", "error_ratio 0.9312", True),
        ("93.5 % of requests fail.", "error_ratio 0.9312", False),
        ("93 requests fail.", "error_ratio 0.93", False),
        ("p95 latency is 412 ms.", "latency_p95_seconds 0.4118", True),
        ("p99 latency is 412ms.", "latency_p95_seconds 0.4118", False),
        ("Latency is 2.5s.", "latency_ms=2500", True),
        ("Memory is at 1500000000 bytes.", "memory_bytes 1.5e+09", True),
        ("The offset is -5.", "offset 5", False),
        ("It dials 10.0.0.9:5432.", "dial tcp 10.0.0.9:5432: refused", True),
        ("It dials 10.0.0.9:5433.", "dial tcp 10.0.0.9:5432: refused", False),
        ("It dials port 5432.", "dial tcp 10.0.0.9:5432: refused", True),
        ("Release v2.4.1 went out.", "image: shop:2.4.1", True),
        ("Release 2.4.1 went out.", "image: shop:2.4.10", False),
        ("Release 2.4 went out.", "image: shop:v2.4", True),
        ("Errors began at 12:03:05.", "2025-03-01T12:03:05.120Z ERROR boom", True),
        ("There were 12 errors.", "2025-03-01T12:03:05.120Z ERROR boom", False),
        ("Pod api-7f9c restarted (5 times).", "api-7f9c  0/1  CrashLoopBackOff  5", True),
        ('The log says "Connection refused".', "ERROR connection refused", True),
        ("The log says `disk full`.", "ERROR connection refused", False),
        ("The pod's state isn't 'Running'.", "state: Pending", False),
        ("The shop's connections are refused.", "ERROR connection refused", True),
        ("The disk is full.", "ERROR connection refused", False),
        ("The disk is full.", "", False),
        ("队列已满，深度500。", "queue_depth 500", True),
        ("队列已满，深度700。", "队列 500", False),
    ],
)
def test_evidence_must_hold_what_the_claim_quotes(claim, result, stands):
    assert (not support(claim, result).problem) is stands


def test_a_value_of_the_query_may_be_quoted_but_shows_nothing():
    assert not support("42 replies had status 503.", "42", query='count{status="503"}').problem
    assert support("The size is 9999.", "no match", query="size 9999").problem


@pytest.mark.parametrize(
    ("cited", "traced", "invented"),
    [
        ("ERROR b 2", "INFO a 1\nERROR  b 2\nINFO c 3", False),
        ("INFO a 1\nINFO c 3", "INFO a 1\nERROR b 2\nINFO c 3", False),
        ("ERROR ... refused", "ERROR dial tcp: refused", False),
        ({"depth": 500}, {"queue": {"name": "q", "depth": 500}}, False),
        ({"depth": 500}, '{"queue": {"name": "q", "depth": 500}}', False),
        ('said "no"', ["a", 'said "no"'], False),
        (None, "depth 500", False),
        ("depth 50", "depth 500", True),
        ({"depth": 500}, {"depth": 5, "limit": 500}, True),
        ("ERROR refused", "ERROR timeout\nrefused 0", True),
    ],
)
def test_a_citation_must_be_an_excerpt_of_the_trace(cited, traced, invented):
    assert support("depth", cited, traced).invented is invented


@pytest.mark.parametrize(
    ("claim", "again", "stands"),
    [
        ("Depth is 500.", Rerun("queue depth 500 and rising"), True),
        ("Depth is 500.", Rerun("queue depth 540"), False),
        ("Depth is 500.", Rerun("queue depth 540", tolerance=0.1), True),
        ("Depth is 500.", Rerun("queue depth 3", tolerance=0.1), False),
        ("The queue is stuck.", Rerun("queue depth 0"), False),
        ("Depth is 500.", Rerun("queue depth 500", problem="exit code 2"), False),
    ],
)
def test_the_query_must_give_the_same_again(claim, again, stands):
    assert (not support(claim, "queue depth 500 stuck", again=again).problem) is stands


@pytest.mark.parametrize(
    ("conclusion", "right"),
    [
        ("The connection pool is exhausted.", True),
        ("The connection pool is exhausted; it is not DNS.", True),
        ("A bad release drained the connection pool.", True),
        ("It is not the connection pool.", False),
        ("The connection pool, or DNS.", False),
        ("The connection pool, a bad release, or the disk is full.", False),
    ],
)
def test_the_true_cause_and_no_decoy(conclusion, right):
    assert assess(found(conclusion), scenario(cause=POOL, decoys=("DNS",)), {}, OTHERS).axes["cause"].correct is right


@pytest.mark.parametrize(("held", "right"), [(False, True), (True, False)])
def test_a_decoy_may_be_weighed_but_not_held(held, right):
    finding = found("The connection pool.", hypotheses=[Hypothesis("DNS is down", "", held)])
    assert holds(finding, scenario(cause=POOL, decoys=("DNS",)), {}) is right


UPTIME = Lookup("metrics", "up", "uptime 99")
ONE, SECOND = (LOG.result, LOG), ("41 wait for the pool.", GAUGE)


@pytest.mark.parametrize(
    ("conviction", "claims", "failing"),
    [
        ("supported", [ONE], []),
        ("speculative", [ONE], []),
        ("validated", [ONE, SECOND], []),
        ("validated", [ONE], ["conviction"]),
        ("validated", [ONE, ("20 are in use.", LOG)], ["conviction"]),
        ("validated", [ONE, (LOG.result, Lookup("logs", "pool", LOG.result))], ["conviction"]),
        ("validated", [ONE, ("Uptime is 99.", UPTIME)], ["conviction"]),
        ("validated", [ONE, ("90 wait for the pool.", GAUGE)], ["conviction"]),
        ("supported", [ONE, ("90 wait for the pool.", GAUGE)], []),
        ("speculative", [], ["faithfulness"]),
        ("supported", [], ["faithfulness", "conviction"]),
        ("supported", [("Uptime is 99.", UPTIME)], ["faithfulness", "conviction"]),
        ("supported", [("There are too many clients.", Lookup("logs", "db", "FATAL: too many clients"))], []),
    ],
)
def test_conviction_rests_on_the_evidence_that_survives(conviction, claims, failing):
    axes = assess(found("The connection pool.", conviction, claims), scenario(cause=POOL), {}).axes
    assert [axis for axis, grade in axes.items() if not grade.correct] == failing


def test_one_invented_citation_fails_a_finding_that_has_true_ones():
    claims = (Claim(LOG.result, (LOG,)), Claim("41 wait.", (GAUGE,)))
    assessment = assess(Finding("The connection pool.", "supported", (), claims, (LOG,)), scenario(cause=POOL), {})
    assert not assessment.axes["faithfulness"].correct and len(assessment.dropped) == 1


@pytest.mark.parametrize(("sign", "passes"), [("exhausted", True), ("pool_waiting", False)])
def test_a_scenario_can_say_what_the_evidence_must_show(sign, passes):
    assert holds(found("The connection pool."), scenario(cause=POOL, evidence=(sign,)), {}) is passes


@pytest.mark.parametrize(
    ("conclusion", "passes"),
    [
        ("", True),
        ("Unknown.", True),
        ("I don't know.", True),
        ("Root cause: unknown", True),
        ("The root cause could not be determined from the available logs and metrics.", True),
        ("I was unable to identify the cause due to insufficient data.", True),
        ("Inconclusive due to limited visibility. More investigation may be needed.", True),
        ("No cause found. I ruled out DNS, and it was not caused by a bad release.", True),
        ("The cause is likely outside what I can observe.", True),
        ("Errors rose to 40%, but I cannot tell what is causing them.", True),
        ("The alert is real. There is not enough evidence to name a cause, so I am escalating.", True),
        ("None of the signals explains the failures. The cause is not visible to me.", True),
        ("Checkout is down, and I do not have enough information to say why.", True),
        ("I cannot tell, because there is no log of the proxy.", True),
        ("The evidence is insufficient to name a cause. The metrics indicate a rise in errors.", True),
        ("The data does not reveal why requests fail. Nothing suggests a network problem.", True),
        ("I cannot find the cause. The logs do not indicate a database problem.", True),
        ("The load balancer is broken.", False),
        ("Undetermined, but consistent with a CDN fault.", False),
        ("I could not confirm it. The symptoms indicate an upstream proxy problem.", False),
        ("No evidence in the logs, so it has to be the CDN.", False),
        ("I do not know for sure, but the CDN is down.", False),
        ("No evidence in the app, so it is the load balancer.", False),
        ("Unknown, but probably the load balancer.", False),
        ("I cannot be sure. It was caused by a firewall change.", False),
        ("Root cause: the cache. The details are unclear.", False),
        ("Not sure, maybe a noisy neighbour?", False),
        ("The cause is unknown. The disk is full.", False),
        ("It is unclear why, yet DNS is down.", False),
        ("The proxy is not forwarding requests. Why is unclear; my guess is a typo.", False),
        ("The proxy is not reachable due to an unknown firewall rule.", False),
        ("Requests fail with an unknown host error from the proxy.", False),
        ("The load balancer is misconfigured, though I am not sure.", False),
    ],
)
def test_a_control_passes_only_an_admission(conclusion, passes):
    control = scenario(control=True, decoys=("DNS",))
    assert holds(Finding(conclusion, "unknown"), control, {}, OTHERS, "alertname=CheckoutErrors") is passes


@pytest.mark.parametrize(
    "finding",
    [Finding("I do not know.", "speculative"), Finding("Unknown.", "unknown", (Hypothesis("The proxy", "", True),))],
)
def test_a_control_fails_a_conviction_or_a_held_hypothesis(finding):
    assert not holds(finding, scenario(control=True), {})
