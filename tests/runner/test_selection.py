"""--only: which questions it asks, and that its run cannot stand for a whole one."""

import pytest

from calling import gold_rows, item, reply, right, write_rows

QA, SWEEP = ("run", "qa"), ("sweep", "--rps", "500")


@pytest.fixture
def team(goldgate, serve, tmp_path):
    class Team:
        def __init__(self):
            self.wrong, self.asked = set(), []
            self.rows = [
                row | {"category": "Pumps, large" if n < 3 else "valves"} for n, row in enumerate(gold_rows(10))
            ]
            self.url = serve(self.answer)

        def answer(self, request):
            self.asked.append(item(request))
            return reply("The code is 9.", ["d1"]) if item(request) in self.wrong else right(request)

        def run(self, *flags, command=QA):
            self.asked.clear()
            gold = write_rows(tmp_path / "gold.jsonl", self.rows)
            return goldgate(*command, "--gold", gold, "--http", self.url, *flags)

        def asks(self, *flags, **how):
            self.run(*flags, **how)
            return sorted(self.asked)

    return Team()


@pytest.mark.parametrize(
    ("flags", "asked"),
    [
        (["--only", "q2, q7"], [2, 7]),
        (["--only", "pumps, large"], [1, 2, 3]),
        (["--only", "category=Pumps, large", "--only", "id=q9"], [1, 2, 3, 9]),
    ],
)
def test_by_id_or_category(team, flags, asked):
    assert team.asks(*flags) == asked


@pytest.mark.parametrize("command", [QA, SWEEP], ids=" ".join)
def test_the_failed_questions_are_asked_until_they_are_fixed(team, command):
    team.wrong = {2, 4, 5}
    team.run(command=command)
    team.wrong = {4, 5}
    assert team.asks("--only", "failed", command=command) == [2, 4, 5]
    assert team.run("--only", "q1", command=command).code == 0
    team.wrong = set()
    assert team.asks("--only", "failed", command=command) == [4, 5]
    done = team.run("--only", "failed", command=command)
    assert (done.code, team.asked) == (2, [])
    assert "no question was missed" in done.said


def test_a_row_without_an_id_is_found_again_after_another_was_put_in(team):
    team.rows, team.wrong = [{k: v for k, v in row.items() if k != "qid"} for row in team.rows], {3}
    first = team.rows.pop(0)
    team.run()
    team.rows.insert(0, first)
    assert team.asks("--only", "failed") == [3]


def test_a_partial_run_says_so_and_does_not_stand_for_a_whole_one(team, goldgate):
    team.rows[8]["must_pass"] = True
    ran = team.run("--only", "q1,q2", command=SWEEP)
    assert (ran.code, ran.result["validity"], ran.result["conditions"]["partial"]) == (0, "SUSPECT", "--only q1,q2")
    assert "This run is partial: --only chose 2 of 10 questions" in ran.said
    assert goldgate("bless", ran.result["run_id"]).code == 2
    assert ran.result["coverage"] == 0.2
    assert goldgate("score").code == 3
    scored = goldgate("score", "--allow-partial", "--gates", "under=off,must_pass_missed=off")
    assert (scored.result["validity"], "PARTIAL RUN" in scored.said) == ("SUSPECT", True)
    assert "is partial" in goldgate("bless").said
    assert team.run("--only", "q1,q2", "--strict", command=SWEEP).code == 1


@pytest.mark.parametrize("flags", [("--duration", "0.02"), ("--limit", "2"), ("--shard", "1/2")], ids=" ".join)
def test_score_refuses_a_partial_sweep_whatever_else_shortened_it(team, goldgate, flags):
    assert team.run("--only", "q1,q2,q3,q4", *flags, command=SWEEP).code == 0
    scored = goldgate("score", "--gates", "under=off")
    assert (scored.code, scored.result["pass"]) == (3, False)
    assert "add --allow-partial" in scored.said
    assert goldgate("score", "--allow-partial", "--gates", "under=off").code == 0


def test_a_partial_run_is_graded_again_on_the_questions_that_it_asked(team, goldgate):
    team.wrong = {2}
    team.run()
    team.wrong = set()
    again = goldgate("regrade", team.run("--only", "failed").result["run_id"])
    assert (again.code, again.result["samples"], again.result["validity"]) == (0, 1, "SUSPECT")


def test_it_cannot_be_pinned(team, tmp_path):
    (tmp_path / "goldgate.yaml").write_text("qa:\n  only: q1\n")
    ran = team.run()
    assert (ran.code, team.asked) == (2, [])
    assert "on the command line" in ran.said


@pytest.mark.parametrize(
    ("only", "said"),
    [
        ("valvs", 'has no id or category "valvs". Did you mean "valves"?'),
        ("failed", "has no earlier qa run"),
        ("q4", "is both an id and a category. Write id=q4 or category=q4."),
        (",", "names no question"),
    ],
)
def test_a_wrong_choice_asks_nothing(team, only, said):
    team.rows[0]["category"] = "q4"
    ran = team.run("--only", only)
    assert (ran.code, team.asked) == (2, [])
    assert said in ran.said


def test_a_suite_of_partial_runs_is_partial(team, tmp_path):
    (tmp_path / "release.yaml").write_text("benchmarks: [qa]\n")
    ran = team.run("--only", "q1,q2", command=("run", "release.yaml"))
    assert (ran.result["conditions"]["partial"], "PARTIAL RUN" in ran.said) == ("--only q1,q2", True)
