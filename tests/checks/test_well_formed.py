"""`well_formed`: JSON, a schema, a pattern, a length and a language, for all rows or for one."""

import pytest

from calling import gold_rows, write_rows
from goldgate.checks.check import Rules
from goldgate.checks.well_formed import Form, well_formed
from goldgate.core.case import Case
from goldgate.core.options import nested
from goldgate.core.record import Reply

form = nested(Form, "well_formed")
SCHEMA = {
    "type": "object",
    "required": ["answer"],
    "additionalProperties": False,
    "properties": {"answer": {"type": "string", "pattern": "^[0-9]"}, "sources": {"items": {"$ref": "#/$defs/id"}}},
    "$defs": {"id": {"anyOf": [{"type": "integer", "minimum": 1}, {"enum": ["web"]}]}},
}
ENGLISH = "You get 25 days of paid leave a year, and you can carry five of them over."
GERMAN = "Sie haben 25 Tage Urlaub im Jahr, und fünf davon können Sie übertragen."


def graded(answer, rules, refused=False):
    grade = well_formed.grade(
        Case("q1", "?"), Reply(answer, refused=refused), Rules(settings={"well_formed": form(rules)})
    )
    return None if grade is None else grade.reason


@pytest.mark.parametrize(
    ("answer", "rules", "reason"),
    [
        ('{"answer": "25 days"}', {"json": True}, ""),
        ('{"answer": "25 days", "confidence":', {"json": True}, "is not valid JSON"),
        ('```json\n{"answer": "25 days"}\n```', {"json": True}, "code fence"),
        ('{"confidence": NaN}', {"json": True}, "NaN"),
        ("[" * 100_000, {"json": True}, "nested more than"),
        ("25 days", {"schema": SCHEMA}, "is not valid JSON"),
        ('{"answer": "25 days", "sources": [1.0, "web"]}', {"schema": SCHEMA}, ""),
        ("{}", {"schema": SCHEMA}, '$ lacks "answer"'),
        ('{"answer": 25}', {"schema": SCHEMA}, "$.answer is a number, and must be string"),
        ('{"answer": "25", "note": 1}', {"schema": SCHEMA}, "$.note is not allowed"),
        ('{"answer": "25", "sources": [1, true]}', {"schema": SCHEMA}, "$.sources[1] fits nothing in anyOf"),
        ("0.3", {"schema": {"multipleOf": 0.1}}, ""),
        ("Answer: 25", {"pattern": "^Answer: "}, ""),
        ("answer: 25", {"pattern": "^Answer: "}, "does not match"),
        ("a" * 50 + "?", {"pattern": r"^(\w+ ?)+!"}, "does not match"),
        ("- one, two - three", {"min_words": 3, "max_words": 3}, ""),
        ("<think>one two three</think> four", {"max_words": 1}, ""),
        ("Filler goes on. " * 40, {"max_words": 100}, "has 120 words, and max_words is 100"),
        ("Yes.", {"min_words": 2}, "has 1 word, and min_words is 2"),
        (ENGLISH, {"language": "English"}, ""),
        (GERMAN, {"language": "en"}, "reads as German, not English"),
        (ENGLISH, {"language": "de-CH"}, "reads as English, not German"),
        (f'{{"the answer is in this key": "{GERMAN}"}}', {"json": True, "language": "de"}, ""),
        (f'The rule says "{GERMAN}" and that is all there is to it.', {"language": "en"}, ""),
        ("Tiene 25 días de vacaciones al año, y puede guardar cinco.", {"language": "pt"}, "reads as Spanish"),
        ("У вас есть 25 дней отпуска в год, и это не всё.", {"language": "en"}, "reads as Russian"),
        ("您每年有25天带薪假期。", {"language": "en"}, "reads as Chinese"),
        ("年次有給休暇は25日あります。", {"language": "zh"}, "reads as Japanese"),
        ("请在 Microsoft Teams Admin Center 中打开设置。", {"language": "zh"}, ""),
        ("25 Tage.", {"language": "en"}, None),
        ("Ana Ruiz, Li Wei, Tom Berg, Eva Novak", {"language": "en"}, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_rules(answer, rules, reason):
    found = graded(answer, rules)
    assert reason in found if reason else found == reason


def test_a_refusal_may_be_a_plain_sentence():
    assert graded("not in context", {"json": True, "pattern": "^A", "min_words": 9}, refused=True) is None
    assert "not valid JSON" in graded('{"answer": "I do not know', {"json": True}, refused=True)
    assert "German" in graded(GERMAN, {"language": "en"}, refused=True)


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        (
            {"schema": {"properties": {"a": {"maxlength": 3}}}},
            'At #/properties/a, "maxlength" is no keyword.*"maxLength"',
        ),
        ({"schema": {"if": {}}}, '"if" is no keyword'),
        ({"schema": {"type": "text"}}, '"type" must be one or more of'),
        ({"schema": {"items": [{}]}}, "At #/items, the schema is a list"),
        ({"schema": {"$ref": "other.json#/a"}}, "leads nowhere"),
        ({"schema": {"allOf": [{"$ref": "#"}]}}, "leads back to itself"),
        ({"pattern": "(a"}, "is not a regular expression"),
        ({"language": "tlh"}, "Choose from: ar, cs"),
        ({"min_words": 5, "max_words": 4}, "no answer could pass"),
    ],
)
def test_a_wrong_rule_is_refused(rules, said):
    with pytest.raises(ValueError, match=said):
        form(rules)


@pytest.fixture
def qa(goldgate):
    def call(own_rules, *flags):
        rows = gold_rows(2)
        write_rows("gold.jsonl", [{**rows[0], "well_formed": own_rules}, rows[1]])
        answers = [{"qid": "q1", "answer": "The code is 1001."}, {"qid": "q2", "answer": '{"code": 1002}'}]
        data = ("--gold", "gold.jsonl", "--predictions", write_rows("given.jsonl", answers))
        return goldgate("run", "qa", *data, "--gates", "provenance=off", *flags)

    return call


def test_a_gold_row_turns_it_on(qa):
    call = qa({"max_words": 3})
    assert (call.code, call.result["well_formed"], call.result["metrics"]["well_formed"]["n"]) == (1, 0, 1)
    assert call.result["diagnoses"][0]["code"] == "well_formed"
    assert "well_formed" not in qa({"max_words": 3}, "--checks", "well_formed=off").result
    misspelt = qa({"max_word": 3})
    assert misspelt.code == 2 and "question q1" in misspelt.said and '"max_words"' in misspelt.said


@pytest.mark.parametrize("own", [True, "yes", ["json"], {"reviewer": "Ana"}])
def test_a_further_field_of_that_name_changes_nothing(qa, own):
    call = qa(own)
    assert call.code == 0 and "well_formed" not in call.result


def test_a_row_changes_the_rules_of_all_and_a_schema_file_is_recorded(goldgate, qa, write):
    schema = write("team/answer.json", '{"required": ["code"]}')
    write("team/goldgate.yaml", "checks: {well_formed: {schema: answer.json}}")
    assert qa("", "--config", "team/goldgate.yaml").result["well_formed"] == 0.5
    result = qa({"json": False}, "--config", "team/goldgate.yaml").result
    schema.unlink()
    assert result["well_formed"] == goldgate("regrade", result["run_id"]).result["well_formed"] == 1


def test_with_no_rules_it_is_unmeasured(qa):
    call = qa("", "--checks", "well_formed")
    assert (call.code, call.result["well_formed"]) == (1, None) and "checks: {well_formed:" in call.said
