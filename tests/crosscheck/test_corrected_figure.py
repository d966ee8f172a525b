"""The corrected figure against ppi_py, and against simulated runs whose truth is known."""

import random
import shutil
import subprocess
from statistics import fmean

import pytest

from goldgate.checks.accuracy import accuracy
from goldgate.checks.check import Rules
from goldgate.core.case import Case
from goldgate.core.grade import Grade
from goldgate.core.record import Reply
from goldgate.gold.verdicts import Verdict, Verdicts, add_verdicts, answer_key, read_verdicts
from goldgate.runner.answers import Answer, first_distinct, in_random_order
from goldgate.runner.corrected import corrected_metric
from goldgate.stats.prediction_powered import Group, corrected_rate


def graded(seed, size, rates):
    """The grader's verdicts, and people's. `rates` says how often an answer with each verdict is right."""
    np = pytest.importorskip("numpy")
    chance = np.random.default_rng(seed)
    verdicts = chance.integers(len(rates), size=size)
    return verdicts, (chance.random(size) < np.array(rates)[verdicts]).astype(float)


def ours(verdicts, truth, n):
    sampled = {kind: truth[:n][verdicts[:n] == kind] for kind in sorted(set(verdicts))}
    groups = [Group(sum(verdicts == kind), len(own), own.sum(), 0) for kind, own in sampled.items()]
    return groups, *corrected_rate(groups, n / len(truth), len(truth))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rates", [(0.1, 0.9), (0.3, 0.95), (0.5, 0.6)])
def test_it_agrees_with_power_tuned_ppi_on_a_grader_of_pass_and_fail(seed, rates):
    ppi = pytest.importorskip("ppi_py")
    (verdicts, truth), n = graded(seed, 10_000, rates), 1000
    _, rate, (low, high) = ours(verdicts, truth, n)
    data = truth[:n], verdicts[:n].astype(float), verdicts[n:].astype(float)
    their_low, their_high = (bound.item() for bound in ppi.ppi_mean_ci(*data, alpha=0.05))
    assert rate == pytest.approx(ppi.ppi_mean_pointestimate(*data).item(), abs=0.001)
    assert (low, high) == pytest.approx((their_low, their_high), abs=0.003)
    # ppi_py weighs the variance of each verdict by its share of the sample, and goldgate by its share of the run.
    assert high - low == pytest.approx(their_high - their_low, rel=0.06)


@pytest.mark.parametrize("seed", range(5))
def test_it_is_ppi_with_each_verdicts_own_rate_as_the_prediction(seed):
    ppi, np = pytest.importorskip("ppi_py"), pytest.importorskip("numpy")
    (verdicts, truth), n = graded(seed, 2000, (0.07, 0.7, 0.96)), 100
    groups, rate, _ = ours(verdicts, truth, n)
    predicted = np.array([group.rate for group in groups])[verdicts]
    assert rate == pytest.approx(ppi.ppi_mean_pointestimate(truth[:n], predicted[:n], predicted, lam=1).item())


@pytest.mark.parametrize("labels", [30, 100])
@pytest.mark.parametrize("shares", [(0.98, 0.01, 0.01), (0.97, 0.02, 0.01), (0.96, 0.02, 0.02), (0.9, 0.05, 0.05)])
def test_the_interval_holds_where_the_grader_fails_few_answers_and_most_of_those_are_right(shares, labels):
    chance, rates, held = random.Random(0), (0.995, 0.95, 0.95), []
    truth = sum(share * rate for share, rate in zip(shares, rates))
    for _ in range(2000):
        verdicts, groups = chance.choices(range(3), shares, k=1000), []
        for kind, rate in enumerate(rates):
            drawn = verdicts[:labels].count(kind)
            right = sum(chance.random() < rate for _ in range(drawn))
            groups.append(Group(verdicts.count(kind), drawn, right, assumed=kind == 0))
        _, (low, high) = corrected_rate(groups, labels / 1000, 1000)
        held.append(low <= truth <= high)
    assert fmean(held) >= 0.93


def simulated(chance, clusters, wordings, repeats):
    """Half the clusters are easy. The grader errs on whole clusters, and the hard ones are asked more often."""
    answers, labels = [], []
    for cluster in range(clusters):
        is_easy, misleads = chance.random() < 0.5, chance.random() < 0.15
        for wording in range(wordings):
            case = Case(f"{cluster}/{wording}", f"{cluster}/{wording}?", answer_any=("x",), cluster=str(cluster))
            for turn in range(1 if is_easy else repeats):
                right, reply = chance.random() < (0.95 if is_easy else 0.45), Reply(str(turn))
                key = answer_key(case, reply)
                answers.append(Answer(key, ("{}", 0), case, reply, {"accuracy": Grade(right or misleads)}))
                labels.append(Verdict(key, right, by="Ana"))
    return answers, Rules(verdicts=Verdicts(stored=labels))


@pytest.mark.parametrize(("clusters", "wordings", "repeats"), [(200, 1, 1), (25, 8, 1), (100, 1, 5), (30, 1, 6)])
def test_the_interval_holds_with_repeats_and_clusters(clusters, wordings, repeats):
    metrics = []
    for seed in range(300):
        answers, rules = simulated(random.Random(seed), clusters, wordings, repeats)
        sample = list(first_distinct(in_random_order(answers, seed), 60))
        metrics.append(corrected_metric(accuracy, answers, sample, rules))
    assert fmean(metric.ci95[0] <= 0.7 <= metric.ci95[1] for metric in metrics) >= 0.92
    assert fmean(metric.value for metric in metrics) == pytest.approx(0.7, abs=0.015)


@pytest.mark.skipif(not shutil.which("git"), reason="git is absent")
def test_git_merges_the_verdicts_of_two_branches(tmp_path):
    def git(*words):
        identity = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
        subprocess.run(["git", *identity, *words], cwd=tmp_path, check=True, capture_output=True)

    def commit(*verdicts):
        add_verdicts(tmp_path / "qa.verdicts.jsonl", verdicts)
        git("add", ".")
        git("commit", "-m", "Review")

    git("init", "-b", "main")
    (tmp_path / ".gitattributes").write_text("*.verdicts.jsonl merge=union\n")
    commit(Verdict("a1", True, by="Ana"))
    git("checkout", "-b", "other")
    commit(Verdict("a2", False, by="Ben"), Verdict("a3", True, by="Ben"))
    git("checkout", "main")
    commit(Verdict("a2", True, by="Ana"))
    git("merge", "other")
    store = read_verdicts(tmp_path / "qa.verdicts.jsonl")
    assert (len(store.stored), store.disputed, store.agreed("a3")) == (4, {"a2"}, True)
