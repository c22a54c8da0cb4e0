// The leaderboard and its charts. Every number links to the tasks behind it.

function overview(board, { scope = Object.keys(board.standings)[0] }) {
  const standings = board.standings[scope] ?? [];
  const isWhole = ["all", "mean"].includes(scope);
  const tasksOf = (standing, more) => address({ view: "tasks", entrant: standing.entrant, language: isWhole ? "" : scope, ...more });
  const tabs = Object.keys(board.standings).map((each) => make("a", { href: address({ scope: each }), "aria-current": each === scope }, each));
  const leaders = standings.map((each) => [
    make("a", { href: tasksOf(each) }, named(board, each.entrant)),
    make("a", { href: tasksOf(each) }, each.counts.join(" / ")),
    each.compared,
    ...each.estimates.map((estimate, at) => (estimate ? meter(each, tasksOf(each, { sort: at }), percent(estimate[0]), ...estimate) : "n/a")),
  ]);
  const human = board.human[scope];
  if (human) leaders.push([make("i", {}, human.name), "", human.compared, ...human.estimates.map((estimate) => (estimate ? meter(human, null, percent(estimate[0]), ...estimate) : ""))]);
  const funnel = standings.map((each) => [
    named(board, each.entrant),
    each.compared,
    ...board.stages.map((_, at) => meter(each, tasksOf(each, { stage: at + 1 }), each.funnel[at], (100 * each.funnel[at]) / (each.compared || 1))),
  ]);
  const partial = isWhole && standings.length < board.entrants.length ? " Models that lack a language are only in the others' tabs." : "";
  return [
    card("Leaderboard", make("nav", { class: "controls" }, tabs), table(["model", "judged / selected", "compared", ...board.metrics], leaders), note(board.note + partial)),
    gainTable(board, isWhole ? "all" : scope) ?? [],
    card("Funnel", table(["model", "compared", ...board.stages], funnel), note("Tasks whose best answer got this far. Each stage includes those before it. Languages are pooled.")),
    make("div", { class: "grid" }, costChart(board, standings, tasksOf), repairChart(board, standings, tasksOf)),
  ].flat();
}

function meter(standing, href, label, value, low, high) {
  const hasRange = low !== undefined;
  const range = hasRange && make("i", { class: "range", style: `left:${low}%;width:${high - low}%` });
  const bar = make("span", { class: "bar", style: colour(standing.entrant) }, make("i", { style: `width:${value}%` }), range);
  return make("a", { class: "cell", href }, make("b", {}, label), hasRange && make("small", {}, ` ${percent(low)}–${percent(high)}`), bar);
}

function costChart(board, standings, tasksOf) {
  const isPriced = standings.every((each) => each.cost !== null);
  const spent = (each) => (isPriced ? each.cost : each.tokens) / (each.counts[0] || 1);
  const series = standings.filter((each) => each.estimates[0]).map((each) => [each, [[spent(each), each.estimates[0][0]]]]);
  const most = Math.max(0, ...series.map(([, [[x]]]) => x));
  if (!most) return null;
  const ticks = [0, 0.3, 0.6, 0.9, 1.2].map((share) => Number((share * most).toPrecision(2)));
  return card("Cost against score", chart(board, series, ticks, isPriced ? "cost a task" : "tokens a task", tasksOf));
}

function repairChart(board, standings, tasksOf) {
  const series = standings.filter((each) => each.rounds.length).map((each) => [each, each.rounds.map((score, at) => [at + 1, score])]);
  const ticks = Array.from({ length: Math.max(0, ...series.map(([, points]) => points.length)) }, (_, at) => at + 1);
  return series.length ? card("Repair", chart(board, series, ticks, "round", tasksOf)) : null;
}

function chart(board, series, ticks, label, tasksOf) {
  const x = (value) => 50 + (480 * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);
  const y = (value) => 220 - 2 * value;
  const grid = [0, 25, 50, 75, 100].map((value) => [
    make("line", { x1: 50, x2: 530, y1: y(value), y2: y(value) }),
    make("text", { x: 42, y: y(value) + 4, "text-anchor": "end" }, value),
  ]);
  const marks = series.map(([standing, points]) => [
    make("polyline", { points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" "), style: colour(standing.entrant) }),
    points.map(([a, b]) =>
      make("circle", { cx: x(a), cy: y(b), r: 6, cursor: "pointer", style: colour(standing.entrant), click: () => (location.hash = tasksOf(standing)) },
        make("title", {}, `${board.entrants[standing.entrant]}: ${percent(b)}`))),
  ]);
  const axes = [
    ticks.map((tick) => make("text", { x: x(tick), y: 238, "text-anchor": "middle" }, tick)),
    make("text", { x: 290, y: 256, "text-anchor": "middle" }, label),
    make("text", { x: 50, y: 10 }, board.metrics[0]),
  ];
  // Each model's name stands by its last point, pushed down where it would cover the one above.
  let floor = 0;
  const labels = series.map(([standing, points]) => [standing, ...points.at(-1)]).sort((a, b) => b[2] - a[2]).map(([standing, a, b]) => {
    const isOnTheLeft = x(a) > 290;
    floor = Math.max(y(b) - 9, floor + 12);
    return make("text", { class: "label", x: x(a) + (isOnTheLeft ? -9 : 9), y: floor, "text-anchor": isOnTheLeft ? "end" : "start", style: colour(standing.entrant) }, board.entrants[standing.entrant]);
  });
  return make("svg", { viewBox: `0 0 560 ${Math.max(262, floor + 6)}`, role: "img", "aria-label": `${board.metrics[0]} by ${label}` }, grid, axes, marks, labels);
}
