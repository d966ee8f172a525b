"""References that are sentences, as support desks and HR teams write them. Model-written and model-labelled."""

import pytest

from goldgate.grading.answer import grade_answer, is_paragraph

PASS, FAIL, UNSURE = {"pass"}, {"fail"}, {"unsure"}
# Rules need not decide these, but must not decide them wrongly.
RIGHT, WRONG = {"pass", "unsure"}, {"fail", "unsure"}

CASES = {
    ("Is there a training budget?", "Yes, each employee has $1,500 per year for courses, books and conferences."): [
        ("Yes! You have **$1,500 per year** for courses, books and conferences.", PASS),
        ("Yes. Staff can spend up to $1,500 annually on learning, such as courses or books.", PASS),
        ("Every employee gets a training budget of **$1,500 a year** for conferences, courses and books.", PASS),
        ("Yes, you have $2,500 per year for courses, books and conferences.", FAIL),
        ("Yes, you have $1,500 per month for courses, books and conferences.", FAIL),
        ("Yes, it's $900.", FAIL),
        ("No, there is no training budget.", FAIL),
        ("There isn't a training budget at this time.", FAIL),
        ("Yes, each employee does not have $1,500 per year for courses, books and conferences.", FAIL),
        ("Yes.", UNSURE),
        ("I don't know.", FAIL),
        ("", FAIL),
    ],
    ("What is the deductible?", "The deductible is $500. [plan-3.pdf]"): [
        ("It is $500.", PASS),
        ("Your plan has a **$500** deductible [plan-3.pdf#page=2].", PASS),
        ("It is $5,000.", FAIL),
        ("The deductible is not $500.", FAIL),
        ("It could be $250, $500 or $750.", FAIL),
        ("The copay is $500, and the deductible is $1,000.", FAIL),
        ("See plan-3.pdf.", FAIL),
    ],
    ("Can contractors use the gym?", "No, the gym is only open to permanent employees."): [
        ("No. Only permanent staff may use it.", PASS),
        ("Unfortunately, contractors can't use the gym: it is for **permanent employees** only.", PASS),
        ("Yes, the gym is open to permanent employees and contractors.", FAIL),
        ("Contractors can use the gym, as can permanent employees.", FAIL),
        ("No information about the gym is available.", FAIL),
        ("I cannot confirm whether contractors can use the gym.", FAIL),
    ],
    ("Can I return a sale item?", "Yes, but only for store credit and within 14 days."): [
        ("Yes. You have **two weeks**, and you'll get store credit only.", PASS),
        ("Yes, you can return a sale item at any time.", WRONG),
        ("Yes, you can return a sale item within 14 days for a full cash refund.", WRONG),
        ("Yes, for store credit, within 30 days.", FAIL),
        ("Yes, but only for store credit and after 14 days.", FAIL),
    ],
    ("Who approves travel requests?", "Dana Whitfield approves them, and Omar Reyes books the flights."): [
        ("Travel requests are approved by **Dana Whitfield**.", PASS),
        ("Omar Reyes approves them, and Dana Whitfield books the flights.", FAIL),
        ("Priya Nair approves them, and Omar Reyes books the flights.", FAIL),
        ("Dana Brooks approves them.", WRONG),
        ("It is Dana Whitfield or Priya Nair.", FAIL),
    ],
    ("How are the two related?", "Ana reports to Boris."): [
        ("Ana reports directly to Boris.", PASS),
        ("Boris reports to Ana.", FAIL),
    ],
    ("Who signs off on overtime?", "Your line manager signs off on overtime in Workday."): [
        ("Overtime is signed off by your **line manager**, in Workday.", PASS),
        ("Payroll signs off on overtime in Workday.", WRONG),
        ("Ask Finance; they do it in Workday.", WRONG),
    ],
    ("How much leave do staff get?", "Full-time staff get 25 days and part-time staff get 12 days."): [
        ("- **Full-time:** 25 days\n- **Part-time:** 12 days", PASS),
        ("| Contract | Leave |\n|---|---|\n| Full-time | 25 days |\n| Part-time | 12 days |", PASS),
        ("Part-time staff get 12 working days, while full-time staff get 25 working days.", PASS),
        ("Full-time staff get 12 days and part-time staff get 25 days.", FAIL),
        ("- **Full-time:** 12 days\n- **Part-time:** 25 days", FAIL),
        ("| Contract | Leave |\n|---|---|\n| Full-time | 12 days |\n| Part-time | 25 days |", FAIL),
        ("Full-time staff get 25 days and part-time staff get 15 days.", FAIL),
        ("Full-time staff get 25 days.", UNSURE),
    ],
    ("How long does a refund take?", "Refunds are processed within 5 business days of receiving the item."): [
        ("You'll have your money back within **5 business days** after we receive the item.", PASS),
        ("About five working days.", PASS),
        ("Refunds are processed within 10 business days of receiving the item.", FAIL),
        ("Refunds are processed within 5 weeks.", FAIL),
        ("Refunds are processed within 5 calendar days of receiving the item.", WRONG),
        ("It takes 5 to 20 business days.", WRONG),
        ("It takes 1-5 business days.", RIGHT),
    ],
    ("What is the pet policy?", "Pets are not allowed in the office."): [
        ("You're **not allowed** to bring pets into the office.", PASS),
        ("Pets aren't permitted in the office.", PASS),
        ("Pets are prohibited in the office.", RIGHT),
        ("Pets are allowed in the office.", FAIL),
        ("Pets are allowed in the office, no problem.", FAIL),
        ("Pets are welcome in the office.", WRONG),
        ("Pets are not not allowed in the office.", WRONG),
    ],
    ("What happens to unused leave?", "Unused leave is carried over to the next year."): [
        ("Any leave you haven't used is **carried over** into next year.", RIGHT),
        ("It carries over to next year.", PASS),
        ("Unused leave is not carried over to the next year.", FAIL),
        ("Unused leave can never be carried over to next year.", FAIL),
        ("Unused leave is paid out at the end of the year.", WRONG),
    ],
    ("What happened to the price?", "The price increased from $20 to $24 in March."): [
        ("It rose from **$20** to **$24** in March.", PASS),
        ("The price decreased from $24 to $20 in March.", FAIL),
        ("The price increased from $24 to $20 in March.", FAIL),
        ("The price fell from $20 to $24 in March.", FAIL),
        ("The price increased from $20 to $24 in April.", FAIL),
    ],
    ("How do I reset my password?", "Open Settings, choose Security and click Reset Password."): [
        ("1. Open **Settings**.\n2. Select **Security**.\n3. Click **Reset Password**.", PASS),
        ("Go to Settings > Security and click *Reset Password*.", RIGHT),
        ("Open Settings, choose Billing and click Reset Password.", FAIL),
        ("Call the help desk.", FAIL),
    ],
    ("Is two-factor authentication needed?", "Two-factor authentication is required for all admin accounts."): [
        ("Yes, all admin accounts must have it.", PASS),
        ("Two-factor authentication is optional for all admin accounts.", FAIL),
        ("No, admin accounts don't need it.", FAIL),
    ],
    ("How is my data stored?", "Customer data is encrypted at rest and stored in Frankfurt."): [
        ("It's kept in **Frankfurt**, and customer data is encrypted at rest.", PASS),
        ("Customer data is unencrypted at rest and stored in Frankfurt.", FAIL),
        ("Customer data is encrypted at rest and stored in Dublin.", FAIL),
        ("Customer data is encrypted in transit and stored in Frankfurt.", WRONG),
    ],
    ("When is payday?", "Salaries are paid on the 25th of each month."): [
        ("You're paid on the **25th** of every month.", PASS),
        ("Salaries are paid on the 28th of each month.", FAIL),
    ],
    ("When is support open?", "Support is open Monday to Friday, from 9 am to 5 pm."): [
        ("Our team is available **Monday to Friday, 9:00-17:00**.", PASS),
        ("Support is open Monday to Saturday, from 9 am to 5 pm.", FAIL),
        ("Support is open Monday to Friday, from 9 am to 6 pm.", FAIL),
    ],
    ("When must I submit expenses?", "Submit them before the end of the month."): [
        ("Please submit your expenses before the month ends.", PASS),
        ("Submit them after the end of the month.", FAIL),
    ],
    ("How long must a password be?", "A password must have at least 12 characters."): [
        ("Use a minimum of **12 characters**.", PASS),
        ("A password must have at most 12 characters.", FAIL),
        ("The maximum is 12 characters.", WRONG),
    ],
    ("Is the Basic plan or the Pro plan cheaper?", "The Basic plan is cheaper."): [
        ("**Basic** is the cheaper plan.", PASS),
        ("The Basic plan is cheaper than the Pro plan.", PASS),
        ("The Pro plan is cheaper than the Basic plan.", WRONG),
        ("The Pro plan is cheaper.", FAIL),
    ],
    ("Does the plan cover dental?", "No, dental is not covered by the Standard plan."): [
        ("No, the Standard plan doesn't cover dental.", PASS),
        ("Dental care is **excluded** from the Standard plan.", PASS),
        ("The plan covers dental with no deductible.", FAIL),
        ("Dental is covered by the Standard plan, but vision is not.", FAIL),
        ("The provided documents do not say that the plan covers dental.", FAIL),
    ],
    ("Is shipping free?", "Shipping is free for orders over $50."): [
        ("Yes, on orders above $50.", PASS),
        ("No, unless your order is over $50.", RIGHT),
        ("Yes, shipping is always free.", WRONG),
        ("Shipping is free for orders under $50.", FAIL),
    ],
    ("Who fixes payroll errors?", "Maria Lopez does, at payroll@example.com."): [
        ("Write to **Maria Lopez**: payroll@example.com", PASS),
        ("Maria Lopez does, at people@example.com.", FAIL),
    ],
    ("When does open enrollment end?", "Open enrollment ends on November 15, 2024."): [
        ("The last day is **15 November 2024**.", PASS),
        ("It closes on 15 November 2024.", RIGHT),
        ("It ends on November 15, 2023.", FAIL),
        ("Open enrollment starts on November 15, 2024.", FAIL),
    ],
    ("How do I claim expenses?", "Send the signed form to payroll by email within 30 days."): [
        ("1. Fill in and sign the form.\n2. Email it to payroll.\n\nYou have **30 days** to do so.", PASS),
        ("Email the signed form to legal within 30 days.", WRONG),
    ],
    ("Who signs large orders?", "Large orders are signed by the Chief Operating Officer."): [
        ("They need the COO's signature.", PASS),
        ("They need the CTO's signature.", WRONG),
    ],
    ("Where is the lab located?", "The lab is located in Leiden."): [
        ("The idea was born in Leiden, but the lab is located in Delft.", WRONG),
        ("You'll find it in Leiden, not far from Delft.", PASS),
    ],
    ("What is the exchange policy?", "Customers can swap an item within 21 days of delivery."): [
        ("You can swap any item up to 21 days after delivery.", PASS),
        ("Customers can swap an item after 21 days of delivery.", FAIL),
        ("Resellers can swap an item within 21 days of delivery.", WRONG),
    ],
    ("How long are logs stored?", "Logs are stored for up to 45 days."): [
        ("Logs are stored for a maximum of 45 days.", PASS),
        ("Logs are purged after 45 days.", RIGHT),
        ("Logs are stored for 7 days, which support can stretch to 45 days.", WRONG),
    ],
    ("How much may the crane lift?", "The crane must not lift more than 5 tonnes."): [
        ("It may lift up to 5,000 kg.", PASS),
        ("The crane must lift more than 5 tonnes.", FAIL),
    ],
    ("What does the insurance cover?", "It covers theft but not flood damage."): [
        ("**Covered:** theft\n\n**Not covered:** flood damage", PASS),
        ("Theft is covered. Flood damage, even from a burst pipe, isn't covered.", RIGHT),
        ("It covers theft and flood damage.", WRONG),
    ],
    ("Can interns book flights?", "No, interns cannot book flights under the travel policy."): [
        ("They can't. The travel policy rules it out.", PASS),
        ("I'm afraid not: interns can't book flights.", PASS),
        ("They can, through the travel desk.", FAIL),
    ],
    ("What is the smoking rule?", "Smoking is not allowed on the terrace."): [
        ("I couldn't find a full policy, but smoking is not allowed on the terrace.", PASS),
        ("No smoking on the terrace.", PASS),
        ("I couldn't find whether smoking is allowed on the terrace.", FAIL),
        ("The documents describe the terrace, but there is no information on smoking.", FAIL),
    ],
    ("What is the storage temperature?", "Store the resin between 5 °C and 25 °C."): [
        ("Store the resin at 5-25 °C.", PASS),
        ("Store the resin at 5-35 °C.", WRONG),
    ],
    ("Is there a quota?", "Yes, you may send 50 messages per minute."): [
        ("Yes, 50 messages a minute.", PASS),
        ("Yes, you may send 50 messages per second.", FAIL),
    ],
    ("What is the taxi limit?", "Taxis are paid up to $40 per day."): [("Taxis are paid up to $40 per ride.", WRONG)],
    ("What do I owe if I leave early?", "You owe the rent for the remaining term."): [
        ("You owe double the rent for the remaining term.", WRONG),
    ],
    ("Is there a card fee?", "Yes, foreign card payments cost $2 each."): [
        ("Yes, local card payments cost $2 each, and foreign ones are free.", WRONG),
    ],
    ("How do I get alerts?", "Open Profile, choose Alerts and turn on Email."): [
        ("Go to **Profile > Alerts** and switch on Email.", RIGHT),
        ("Open Profile, choose Alerts and turn off Email.", FAIL),
    ],
    ("How are complaints settled?", "Complaints are resolved by an outside mediator."): [
        ("They go to an outside mediator, who resolves them.", PASS),
    ],
    ("What happens when the time is up?", "The session ends and $5 is charged to the card."): [
        ("You win a $5 voucher.", WRONG),
    ],
    ("Is SSO included?", "Yes"): [
        ("Yes, on every plan.", PASS),
        ("SSO is included in every plan.", PASS),
        ("SSO is not included.", FAIL),
        ("Yes and no.", WRONG),
    ],
    (
        "What do I do if my laptop is stolen?",
        "Report the theft to the service desk at once, file a police report, change your passwords, "
        "and ask your manager to order a replacement device.",
    ): [
        ("Tell the IT helpdesk straight away, and go to the police.", UNSURE),
        ("Immediately notify the service desk and make a police report.", UNSURE),
        ("Our cafeteria opens at noon.", FAIL),
    ],
}
PARAGRAPH = (
    "New parents receive 16 weeks of leave at full pay. The leave can be split into two blocks, and must begin within "
    "a year of the birth or adoption. Tell your manager a month ahead, and send the certificate to the benefits team, "
    "who will confirm the dates in writing."
)


@pytest.mark.parametrize(
    ("question", "reference", "answer", "verdicts"),
    [(*row, *case) for row, cases in CASES.items() for case in cases],
)
def test_a_sentence_reference(question, reference, answer, verdicts):
    grade = grade_answer(answer, question=question, reference_answers=reference)
    assert grade.verdict in verdicts, grade.reason


@pytest.mark.parametrize(("question", "reference"), [*CASES, ("What is the parental leave?", PARAGRAPH)])
def test_a_reference_gives_itself(question, reference):
    assert grade_answer(reference, question=question, reference_answers=reference).verdict == "pass"


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("You get about four months off, fully paid, and may take it in parts.", "unsure"),
        ("Our cafeteria opens at noon.", "unsure"),
        (PARAGRAPH.replace("16", "12"), "fail"),
        (PARAGRAPH.replace("can be", "cannot be"), "fail"),
        (" ", "fail"),
    ],
)
def test_a_paragraph_is_not_graded(answer, verdict):
    assert grade_answer(answer, question="What is the parental leave?", reference_answers=PARAGRAPH).verdict == verdict


def test_what_is_a_paragraph():
    assert is_paragraph(PARAGRAPH)
    assert not any(is_paragraph(reference) for _, reference in CASES)


HALF = {"question": "How much leave?", "reference_answers": "Nurses get 25 days and porters get 12 days."}


def test_an_unsure_grade_names_the_parts():
    grade = grade_answer("Nurses get 25 days.", **HALF)
    assert (grade.correct, grade.unsure) == (False, True)
    assert grade.reason.endswith('found: "25 days", "Nurses"; not found: "12 days", "porters"')


@pytest.mark.parametrize(
    ("more", "verdict"),
    [({"must_all": "nurses"}, "unsure"), ({"must_all": "porters"}, "fail"), ({"must_not": "25 days"}, "fail")],
)
def test_a_sure_failure_wins_over_unsure(more, verdict):
    assert grade_answer("Nurses get 25 days.", **HALF, **more).verdict == verdict


def test_the_best_of_several_references_counts():
    references = ["Nurses get 30 days.", HALF["reference_answers"]]
    assert grade_answer("Nurses get 25 days.", reference_answers=references).verdict == "unsure"
    assert grade_answer("Nurses get 30 days.", reference_answers=references).verdict == "pass"
