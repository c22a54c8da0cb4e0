"""A leaderboard as tables that can go into a paper as they are."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from pytest_xrepotest.analysis import leaderboard
from pytest_xrepotest.analysis.leaderboard import HUMAN, MEAN, Standing
from pytest_xrepotest.analysis.result_sets import ALL, Leaderboard
from pytest_xrepotest.analysis.stats import Estimate
from pytest_xrepotest.analysis.tables import Amount, Cell, Score, Table, heading
from pytest_xrepotest.protocols import Language

_INTERVALS = "In percent. ± reaches the farther end of the 95% interval, and the best model is in bold."
_HUMAN_ROW = "Libraries' own tests"


def tables(board: Leaderboard, language_for: Callable[[str], Language]) -> Iterator[Table]:
    """Models by metrics and then, for each metric, models by languages."""
    by_scope = {scope: leaderboard.with_human(board, scope) for scope in leaderboard.scopes(board, MEAN)}
    metrics, remarks = leaderboard.metrics_of(board), leaderboard.remarks(board)
    titles = {name: language_for(name).title for name in board.languages}
    whole = by_scope.get(MEAN, by_scope[board.languages[0]])
    if any(each.entrant != HUMAN for each in whole):
        over = "Each score is the mean over the languages." if MEAN in by_scope else ""
        note = " ".join(filter(None, [_INTERVALS, over, _in_words(board.benchmark.note, metrics), *remarks]))
        yield _credited(_by_metric(board, whole, f"{board.title}, in {', '.join(titles.values())}", note))
    if MEAN in by_scope:
        columns = {**titles, MEAN: "Mean", ALL: "Pooled"}
        note = " ".join([_INTERVALS, "Each language weighs the same in the mean, and each task when pooled.", *remarks])
        entrants = list(dict.fromkeys(each.entrant for standings in by_scope.values() for each in standings))
        entrants.sort(key=lambda each: each == HUMAN)
        for metric in metrics:
            cells = [_column(by_scope[scope], metric) for scope in columns]
            rows = ([name_of(board, entrant), *(each.get(entrant) for each in cells)] for entrant in entrants)
            title = f"{heading(metric)} by language. {board.title}"
            yield _credited(Table(title, ["model", *columns.values()], [row for row in rows if any(row[1:])], note))


def name_of(board: Leaderboard, entrant: str) -> str:
    """The mode is named only where it tells models apart."""
    if entrant == HUMAN:
        return _HUMAN_ROW
    modes = {each.mode for each in board.results}
    return entrant.replace(f" ({modes.pop()})", "") if len(modes) == 1 else entrant


def _credited(table: Table) -> Table:
    has_human = any(row[0] == _HUMAN_ROW for row in table.rows)
    return replace(table, note=f"{table.note} {leaderboard.CREDIT}") if has_human else table


def _by_metric(board: Leaderboard, standings: Sequence[Standing], title: str, note: str) -> Table:
    metrics = leaderboard.metrics_of(board)
    cells = [_column(standings, metric) for metric in metrics]
    rows: list[list[Cell]] = [
        [
            name_of(board, each.entrant),
            len(each.compared),
            *(column.get(each.entrant) for column in cells),
            Amount(each.tokens) if each.tokens else None,
            Amount(each.cost) if each.cost else None,
        ]
        for each in standings
    ]
    return Table(title, ["model", "tasks", *metrics, "tokens", "cost"], rows, note)


def _column(standings: Sequence[Standing], metric: str) -> dict[str, Score]:
    """Scores that are printed alike are all the best. The human baseline is no rival."""
    found: dict[str, Estimate] = {each.entrant: value for each in standings if (value := each.estimates[metric])}
    rivals = {name: round(each.value, 1) for name, each in found.items() if name != HUMAN}
    best = [name for name, value in rivals.items() if len(rivals) > 1 and value == max(rivals.values())]
    return {name: Score(each.value, each.interval, is_best=name in best) for name, each in found.items()}


def _in_words(text: str, metrics: Sequence[str]) -> str:
    return " ".join(heading(word) if word in metrics else word for word in text.split())
