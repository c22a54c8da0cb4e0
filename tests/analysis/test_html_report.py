"""The report in a real browser."""

import pytest
from playwright.sync_api import expect, sync_playwright

from pytest_xrepotest.cli import main
from pytest_xrepotest.records import Answer, Fate, MutantResult, MutationResult
from pytest_xrepotest.results.reading import Result, Round
from tests.support.needs import chromium
from tests.support.stored import gain_of, store, store_original, verdict_of

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]
HOSTILE = "</script><img src=x onerror=\"document.title='run'\"><!--<script>{{script}}\u2028"


@pytest.fixture(scope="module")
def browser():
    program = chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_report(browser, tmp_path):
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))

    def load():
        assert main(["report", str(tmp_path), f"--html={tmp_path}/report.html"]) == 0
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield load
    page.close()
    assert faults == []


def test_a_number_leads_to_its_tasks_and_a_task_to_every_answer(tmp_path, open_report):
    survivor = MutantResult(id="1", operator="constant", line=2, fate=Fate.SURVIVED, diff="-  return 0\n+  return 1")
    killed = survivor.model_copy(update={"fate": Fate.ASSERTION})
    best = verdict_of("p", mutation=MutationResult(mutants=(survivor, killed)))
    store(tmp_path, "strong", [best, *"pnfe"], settings={"mutation": True}, reply="the strong reply")
    store(tmp_path, "weak", [verdict_of("f", log="expected 9"), *"ffcc"], settings={"mutation": True}, mutation=True)
    page = open_report()
    leader = page.locator("tbody tr").first
    expect(leader).to_contain_text("strong (standard)4 / 5450.0 15.0\N{EN DASH}85.0")
    funnel = page.locator("section", has_text="Funnel").locator("tbody tr").first.locator("a.cell")
    expect(funnel).to_have_text(["4", "4", "3", "2", "1"])
    expect(page.locator("section", has_text="Cost against score").locator("circle")).to_have_count(2)

    funnel.nth(3).click()
    expect(page.locator("tbody b")).to_have_text(["add_0", "add_1"])
    page.get_by_label("any stage").select_option("")
    page.get_by_label("any model").select_option("")
    page.get_by_label("any outcome").select_option("failed")
    expect(page.locator("tbody tr")).to_have_count(4)
    page.get_by_role("searchbox").fill("ADD_0 sums")
    expect(page.locator("tbody tr")).to_have_count(1)

    page.locator("tbody a").click()
    weak, strong = (page.locator(".grid section").nth(at) for at in (0, 1))
    expect(weak).to_contain_text("expected 9")
    expect(strong.locator(".covered")).to_have_text(["def self.add_0(value)", "value + 0"])
    expect(strong.locator(".missed + .survivor")).to_have_text("↳ constant: return 1")
    expect(strong.locator("details pre")).to_contain_text(["a test", "the strong reply", "Test this: def self.add_0"])
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("ADD_0 sums")


def test_a_function_shows_what_the_own_tests_catch_what_the_model_adds_and_what_nobody_catches(tmp_path, open_report):
    gain = gain_of(3, 1).model_copy(update={"new_lines": (4,)})
    verdicts = [verdict_of("p", gain=gain_of(0, 0)), verdict_of("p", gain=gain, flags=["no_assertion"])]
    store(tmp_path, "model", verdicts)
    page = open_report()
    first = page.locator("section", has_text="Gain by function").locator("tbody tr").first
    expect(first.locator("td")).to_contain_text(["add_1", "model", "1", "1", "1", "1", "1", "2"])
    first.locator("a").click()
    expect(page.locator(".flag")).to_have_text("no_assertion")
    expect(page.locator(".gain pre .own")).to_have_text("def self.add_1(value)")
    expect(page.locator(".gain pre .added")).to_have_text(["↳ constant: 1", "value + 1"])
    expect(page.locator(".gain pre .nobody")).to_have_text(
        ["return 0 if value.negative?", "↳ constant: 2", "↳ constant: 3"]
    )


def test_hostile_text_stays_text(tmp_path, open_report):
    fields = dict.fromkeys(("function_name", "file_path", "focal_code", "task_id"), HOSTILE)
    verdict = verdict_of("f", test=HOSTILE, log=HOSTILE, reason=HOSTILE)
    store(tmp_path, "<img src=x>", [verdict], task=lambda _: fields, reply=HOSTILE, suite={"name": HOSTILE})
    page = open_report()
    for link in ("tbody a", "tbody a", "summary >> nth=2"):
        page.locator(link).first.click()
        expect(page.locator("main")).to_contain_text("<img src=x")
        expect(page.locator("img")).to_have_count(0)
    expect(page.locator("details pre")).to_contain_text([HOSTILE.strip()] * 4)
    assert page.title() == "pytest-xrepotest report"


def test_repair_curves_both_colour_schemes_and_another_evaluators_board(tmp_path, open_report):
    rounds = tuple(Round(Answer(text="", round=at + 1), verdict_of(letter)) for at, letter in enumerate("fp"))
    store(tmp_path, "mended", [Result(rounds[1].answer, rounds[1].verdict, rounds)], settings={"repair": 1})
    store_original(tmp_path, "old", [1, 0])
    page = open_report()
    expect(page.locator("section", has_text="Repair").locator("circle title")).to_contain_text([": 0.0", ": 100.0"])
    expect(page.locator("main")).not_to_contain_text("old")
    page.get_by_label("task set and evaluator").select_option(label="Task set official, judged by XRepoTest")
    expect(page.locator("tbody tr").first).to_contain_text("old (standard)2 / 2250.0")
    for scheme, colour in (("light", "rgb(246, 247, 249)"), ("dark", "rgb(17, 21, 28)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", colour)
