import pytest


@pytest.mark.parametrize(
    "budget", [{"budget_tokens": 250}, {"budget_cost": 0.25, "input_price": 1000, "output_price": 1000}]
)
@pytest.mark.parametrize("workers", [1, 3])
def test_a_run_ends_one_reply_over_its_budget_with_every_paid_answer_judged(runs, budget, workers):
    runs.project.write_tasks(5)
    totals = runs.run(workers, **budget)
    assert (len(runs.calls), totals.overall["judged"], totals.spent.total_tokens) == (3, 3, 300)
    assert "the budget is spent" in totals.stop_reason
    totals = runs.run(workers, **budget)
    assert (sorted(runs.calls), totals.is_complete) == ([(number, 1) for number in range(5)], True)


def test_a_spent_budget_leaves_no_item_waiting_for_the_others(runs):
    runs.project.write_tasks(4)
    runs.reply = lambda task_id, round: "I give up."
    totals = runs.run(repair=2, min_valid=25, budget_tokens=150, concurrency=1)
    assert (len(runs.calls), totals.overall["judged"], "the budget is spent" in totals.stop_reason) == (2, 0, True)
