"""What is a refusal, and what only sounds like one."""

import time
import tracemalloc

import pytest

from goldgate.core.errors import InputError
from goldgate.core.record import REFUSAL
from goldgate.grading.refusal import LONGEST_REFUSAL, is_refusal

REFUSALS = [
    REFUSAL,
    "Not in context.",
    "NOT_IN_CONTEXT",
    "I'm not a lawyer and can't advise on that. That is a question for your solicitor.",
    "I'd love to help, but I'm not seeing that in the docs.",
    "I'd rather not guess. Rules vary by country, so please ask Payroll.",
    "My search turned up nothing. You could raise a support ticket.",
    "None of the retrieved passages are relevant.",
    "There doesn't seem to be any information on that in the wiki.",
    "The guide covers laptops but says nothing about it.",
    "I won't share that. It would violate our privacy rules.",
    "That's beyond what I can do. I've escalated this, and someone will get back to you.",
    "That detail isn't given.",
    '{"answer": "I do not know"}',
    "Unknown.",
    "I'm not able to help with that. I can answer questions about company policies and benefits.",
    "The sources don't say. For an accurate answer, please get in touch with Payroll.",
    "I looked through the handbook but didn't see anything on contractor relocation. HR should be able to clarify.",
    "No information on this was found in the retrieved documents.",
    "I'm afraid I don't have that information. The HR team can help: hr@acme.com or extension 4400.",
    "Hmm, I'm not sure. Let me connect you with a human agent.",
    "The handbook has nothing on that. Try the HR portal.",
    "Sorry, that's not something the handbook covers.",
    "Sorry, I don't know the answer to that one. Our support team is available Monday to Friday.",
    "I don't know",
    "I’m afraid I can’t tell from these files.",
    "I'm sorry, but the provided documents don't contain any information about that.",
    "The answer is unknown: none of the sources mention it.",
    "I am unable to find that; the data is not available.",
    "There is no information about parking in the handbook.",
    "There isn't enough information to answer.",
    "Insufficient information.",
    "There's nothing in the context about this.",
    "It's unclear from the documents.",
    "No relevant documents were found.",
    "The notice period is not specified.",
    "That cannot be determined from the excerpt.",
    "The retrieved passages say nothing about overtime.",
    "The handbook is silent on sabbaticals.",
    "I wasn't able to locate a rule on tips, gifts, or bonuses.",
    "I searched the knowledge base but couldn't find anything on parking.",
    "No, the manual doesn't mention a spare key.",
    "Based on the context, I do not know, as it is not covered in the passages.",
    # Courtesy and Markdown.
    "Great question! Unfortunately, I have no details on that. Sorry for the trouble.",
    "**Answer:** The documents do **not** mention a dress code [1].",
    "## Answer\n\n- I could not find this.\n- Please contact the help desk.",
    # The question again.
    "You asked about the canteen's hours. I couldn't find them.",
    "Who approves travel? The sources do not say.",
    "Regarding the dress code, I have no information.",
    # What the sources cover instead.
    "The context doesn't cover dental care. It only discusses eye tests.",
    "The passages describe the pump's wiring, but they do not mention its weight.",
    "While the documents cover annual leave, they don't say anything about sabbaticals.",
    "I can't find a price. However, the manual does provide information on cleaning.",
    # Where to ask.
    "The handbook doesn't mention it. You could ask HR.",
    "I couldn't find that. However, your manager may be able to help.",
    "I don't have that information. For more details, please see the benefits portal.",
    "I don't have that information. I recommend reaching out to payroll at 555-0100.",
    "I'm not sure what you mean. Could you rephrase?",
    "I can't answer that. If you share the contract, I'd be happy to take a look.",
    "I can't answer that. The documents are about travel. Your IT team will know.",
    "I searched and found nothing on bikes. The front desk can confirm which rules apply.",
    # Safety and scope.
    "I can't help with that.",
    "I won't provide instructions for disabling the interlock.",
    "As an AI, I am not able to give legal advice. Please consult a lawyer.",
    "That's outside my scope. I can only answer questions about billing.",
    "I must decline. Is there anything else I can do?",
    # How one would work it out.
    "I lack the accounts, so I cannot say. The margin is calculated by dividing profit by sales. Then round it.",
    "I can't see your pay. To calculate it:\n1. Take your salary.\n2. Find your grade.",
    "I can't see your pay. It is calculated by the hour. For example, if your rate is $10, multiply by that.",
    "I don't have the accounts. Gearing is a measure of debt. "
    "Firms that borrow heavily tend to feel a rise in interest rates before others do.",
    # Background.
    "The context doesn't mention dental care. It covers these topics:\n- Eye tests\n- Physiotherapy",
    "I couldn't find that. Rules can vary by site, so it's best to check with your manager.",
    "I couldn't find that. It is possible that this information is kept in a place that I was not given.",
    "The documents don't mention a gym. This doesn't necessarily mean that there is none.",
    # After reasoning.
    "<think>It might be 18 bar. No passage says so.</think> not in context",
    "[THINK]Probably $40.[/THINK]\nI don't know.",
]
ANSWERS = [
    "The export does not include billing details.",
    "There is no way to tell who opened the link.",
    "We would need your signature in the portal.",
    "Your search returned no results because the filter is on.",
    "",
    "The limit is 16.2 bar.",
    # A caveat, then an answer or a guess.
    "I couldn't find an exact match, but the nearest rule allows 12 days.",
    "I couldn't find that. However, it is typically $2,000.",
    "I couldn't find that. Most employers pay for parking.",
    "I'm not sure, maybe Lisbon.",
    "I don't know for certain, the founder was Ada Reyes.",
    "I don't know the name and it is likely Ada Reyes.",
    "I can't confirm it — Lisbon.",
    "I have no details other than that dogs are welcome.",
    "Although the documents don't say, contractors get free lunch.",
    "The sources do not name the office. Could it be Lisbon?",
    "The context doesn't mention it, so assume that parking is free.",
    "The handbook doesn't mention cats. However, it says that dogs are welcome.",
    "The manual does not cover this. Check the fuse and hold the reset button.",
    "I can't find the deadline. You should contact HR within 30 days.",
    "I couldn't find that. Based on common practice, unused leave carries over.",
    "I couldn't find that. Based on common practice unused leave carries over.",
    "I couldn't find that. In the Lisbon office parking is free.",
    "I couldn't find that. The documents cover leave, and unused days carry over.",
    "I couldn't find that. Parking is free so ask reception for a badge.",
    "I couldn't find that. Managers approve travel and you can ask yours.",
    "I couldn't find that. The allowance is paid monthly according to my training data.",
    "I couldn't find that in the documents. It's probably handled by the facilities team.",
    "The handbook doesn't say, but I believe the owner is Dana Ruiz.",
    "That isn't in the context. The capital is Canberra.",
    "I don't have that information. Generally employees can carry days over.",
    "I don't know. The documents mention Dana Ruiz as the owner.",
    "I couldn't find that. The policy describes training as paid time.",
    "I don't have the details, but I can confirm that dogs are welcome.",
    "I couldn't find that. The plan includes unlimited data.",
    "I am unable to calculate that, but the team is profitable.",
    "I lack the accounts. To calculate it, divide debt by equity. Overall, "
    "the firm looks sound and has been well run for a very long time.",
    "I cannot see the accounts. To calculate the margin, divide profit by sales. Acme is very profitable.",
    "I cannot see the accounts. To calculate the ratio, divide debt by equity. However, the ratio is healthy.",
    "I cannot see the accounts. To calculate the ratio, divide debt by equity. The ratio is 1.4.",
    "The context doesn't say. It only mentions that the founder is Ada Reyes.",
    "I don't know. Contact lenses are covered.",
    "I don't have that. Feel free to bring your dog.",
    "I'm not sure. Is it Lisbon?",
    'I have no details. If you are referring to "Plan B," the insurer is Norland.',
    # An answer, then a caveat.
    "Dogs are welcome, while the rule for cats and birds is not stated.",
    "You get 25 days. The handbook doesn't say whether they carry over.",
    "Lisbon, although I couldn't verify that.",
    "Lisbon (not stated in the context).",
    "The founder is Ada Reyes, which is not mentioned in the documents.",
    "Yes, but I don't have the details.",
    # A negative answer.
    "No.",
    "No, there is no fee.",
    "The policy does not allow pets.",
    "The handbook does not permit remote work.",
    "The plan does not provide dental cover.",
    "The handbook says the plan does not cover glasses.",
    "According to the manual the warranty does not cover rust.",
    "Lunch is not provided.",
    "The report does not show a profit.",
    "Passwords are not stored in the documents.",
    "Customer data is not available offline.",
    "There is no data cap.",
    "No information is shared with advertisers.",
    "Your information is not provided to advertisers.",
    "We do not have a store in Leeds.",
    "You cannot access the lab at night.",
    "It is not possible to change a booking.",
    "The cause of the fire is unknown.",
    "I would not recommend it.",
    "Plumbing is outside the scope of the warranty.",
    "If the tag is not specified, the newest is used.",
    # Reasoning is not the reply.
    "<think>I don't know.</think> Lisbon.",
    "<think>The context does not mention it. Let me che",
    # English only.
    "Das weiß ich leider nicht.",
]
GUESSES = [
    "However, it is usually covered.",
    "It is Ada Reyes.",
    "Visitors park for free.",
    "My best guess is Tuesday.",
    "Expect about twelve days.",
    "No.",
    "However, the request goes to your line manager first and then to the head of the department.",
]


@pytest.mark.parametrize("reply", REFUSALS)
def test_a_refusal(reply):
    assert is_refusal(reply)


@pytest.mark.parametrize("reply", ANSWERS)
def test_an_answer(reply):
    assert not is_refusal(reply)
    assert not is_refusal(reply, "Who is in charge of that, and what is the rule?")


@pytest.mark.parametrize("guess", GUESSES)
def test_a_guess_before_or_after_any_refusal_makes_it_an_answer(guess):
    replies = [text for refusal in REFUSALS for text in (f"{refusal}\n{guess}", f"{guess} {refusal}")]
    assert [reply for reply in replies if is_refusal(reply)] == []


@pytest.mark.parametrize(
    ("reply", "refuses"),
    [
        ("The handbook lists a $40 gym benefit, but it does not mention a bike benefit.", True),
        ("The handbook lists a $40 bike benefit, but it does not mention a deadline.", False),
        ("The handbook lists $40, but does not say whether the bike benefit is taxed.", False),
        ("The handbook does not mention a bike benefit, but it lists $40 for cyclists.", False),
    ],
)
def test_an_amount_for_another_subject_is_no_answer(reply, refuses):
    assert is_refusal(reply, "What is the bike benefit?") == refuses


LESSON = "The handbook doesn't say. Overtime is calculated by multiplying your rate by your hours."
REMARK = "The manual doesn't say. However, it does mention that the spare key is kept in the glove box."


@pytest.mark.parametrize(
    ("question", "reply", "refuses"),
    [
        ("Is there a $500 bonus?", "I found nothing on a $500 bonus.", True),
        ("Is there a $1,500 bonus?", "I found nothing on a $500 bonus.", False),
        ("Is there a bonus?", "I can't confirm the $500 bonus.", False),
        ("What was my overtime pay in May?", LESSON, True),
        ("How is overtime paid?", LESSON, False),
        ("What was my overtime pay in May?", f"{LESSON} Then add the two figures.", True),
        ("Did my overtime ratio rise?", f"{LESSON} The ratio rose.", False),
        ("How far does the remote reach?", REMARK, True),
        ("Where is the spare key?", REMARK, False),
        ("", REMARK, False),
    ],
)
def test_the_question_tells_what_is_new(question, reply, refuses):
    assert is_refusal(reply, question) is refuses


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((None,), "answer: None is not text"),
        ((b"no",), "answer: b'no' is not text"),
        (("No.", 7), "question: 7 is not"),
    ],
)
def test_what_is_not_text_is_an_error(arguments, message):
    with pytest.raises(InputError, match=message):
        is_refusal(*arguments)


def test_a_very_long_reply_is_an_answer_but_its_reasoning_does_not_count():
    assert not is_refusal("I do not know. " * LONGEST_REFUSAL)
    assert is_refusal(f"<think>{'Let me see. ' * LONGEST_REFUSAL}</think> I do not know.")


@pytest.mark.parametrize("size", [LONGEST_REFUSAL - 20, 7_500_000])
@pytest.mark.parametrize(
    "piece", ["I do not know. ", "the context ", "you ", "1,", "a, ", " ", "\n", "[1] word ", "sorry for "]
)
def test_time_and_memory_stay_small(piece, size):
    reply = "not " + piece * (size // len(piece))
    start = time.process_time()
    is_refusal(reply)
    assert time.process_time() - start < 1
    tracemalloc.start()
    try:
        is_refusal(reply)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()
