// The list of tasks, and one task with every model's answer.

const PAGE = 100;

function taskList(board, given) {
  const list = make("div", {});
  const change = (name) => (event) => {
    given = { ...given, shown: undefined, [name]: event.target.value };
    history.replaceState(null, "", address(given));
    fill();
  };
  const choice = (name, label, options) =>
    make("select", { name, "aria-label": label, input: change(name) }, [["", label], ...options].map(([value, text]) =>
      make("option", { value, selected: String(value) === (given[name] ?? "") }, text)));
  const among = (values) => [...new Set(values)].filter(Boolean).sort().map((each) => [each, each]);
  const controls = make("div", { class: "controls" },
    make("input", { type: "search", placeholder: "Search functions, files and ids", value: given.search ?? "", input: change("search") }),
    choice("entrant", "any model", [...board.entrants.entries()]),
    choice("language", "any language", among(board.tasks.map(([language]) => language))),
    choice("outcome", "any outcome", among(board.answers.map((answer) => answer[2]))),
    choice("failure", "any kind of failure", among(board.answers.map((answer) => answer[4]))),
    choice("flag", "any flags", among(board.answers.flatMap((answer) => answer[6]))),
    choice("stage", "any stage", board.stages.map((stage, at) => [at + 1, stage])),
    choice("sort", "by task", board.metrics.map((metric, at) => [at, `by ${metric}`])));

  function fill() {
    const found = matching(board, given), shown = Number(given.shown ?? PAGE);
    const numbers = board.metrics.map((metric, at) => [metric, at]).filter(([metric]) => !metric.endsWith("_rate"));
    const rows = found.slice(0, shown).map(([task, entrant, outcome, , failure, values, flags]) => {
      return [taskLink(board, task, entrant), named(board, entrant), [badge(outcome), flagged(flags)], failure ?? "", ...numbers.map(([, at]) => percent(values[at]))];
    });
    const judged = found.filter((answer) => !["harness_error", "no_own_test"].includes(answer[2])).length;
    const more = found.length > shown && make("a", { href: address({ ...given, shown: 5 * shown }) }, "Show more");
    list.replaceChildren(note(`${judged} judged of ${found.length} selected`), table(["task", "model", "outcome", "kind of failure", ...numbers.map(([metric]) => metric)], rows), make("p", {}, more));
  }
  fill();
  return card("Tasks", controls, list);
}

function taskLink(board, task, entrant) {
  const [language, id, path, name] = board.tasks[task];
  return make("a", { href: address({ view: "task", task, entrant }) }, make("b", {}, name), make("br", {}), make("small", {}, `${language}-${id} · ${path}`));
}

function matching(board, given) {
  const words = (given.search ?? "").toLowerCase().split(/\s+/);
  const fits = (name, value) => !given[name] || given[name] === String(value);
  const found = board.answers.filter(([task, entrant, outcome, stage, failure, , flags]) => {
    const [language, id, path, name] = board.tasks[task];
    const text = `${language}-${id} ${path} ${name}`.toLowerCase();
    return fits("entrant", entrant) && fits("language", language) && fits("outcome", outcome) && fits("failure", failure)
      && (!given.flag || flags.includes(given.flag)) && stage >= Number(given.stage || 0) && words.every((word) => text.includes(word));
  });
  return given.sort ? found.sort((a, b) => (b[5][given.sort] ?? -1) - (a[5][given.sort] ?? -1)) : found;
}

async function taskView(board, { board: number = 0, task, entrant }) {
  const [language, id, path, name] = board.tasks[task];
  const { code, first_line: firstLine, answers } = await unpack(`task-${number}-${task}`);
  answers.sort((a, b) => (String(b.entrant) === entrant) - (String(a.entrant) === entrant));
  const legend = ["covered", "missed", "survivor"].map((kind) => [make("span", { class: kind }, ` ${kind === "survivor" ? "surviving mutant" : kind} `), " "]);
  return [
    card(name, make("p", { class: "note" }, `${language}-${id} · ${path} · `, legend)),
    make("div", { class: "grid" }, answers.map((answer) => answerCard(board, answer, code, firstLine))),
  ];
}

const survives = (mutant) => ["survived", "unreached"].includes(mutant.fate);

// The function's lines, each followed by its mutants. The two functions give their classes.
function listing(code, firstLine, kindOfLine, mutants, kindOfMutant) {
  return make("pre", {}, code.split(/\r?\n/).map((text, at) => {
    const line = firstLine + at;
    const changes = mutants.filter((mutant) => mutant.line === line).map((mutant) => {
      const added = mutant.diff.split("\n").filter((each) => each.startsWith("+")).map((each) => each.slice(1).trim());
      return make("div", { class: kindOfMutant(mutant) }, `${text.match(/^\s*/)[0]}↳ ${mutant.operator}: ${added.join(" ")}`);
    });
    return [make("div", { class: kindOfLine(line) ?? null, "data-line": line }, text), changes];
  }));
}

function answerCard(board, answer, code, firstLine) {
  const mutants = answer.mutation?.mutants ?? [];
  const survivors = mutants.filter(survives);
  const kindOf = (line) => ["covered", "missed"].find((each) => answer.coverage?.[each].includes(line));
  const lines = listing(code, firstLine, kindOf, survivors, () => "survivor");
  const views = answer.gain ? [gainView(answer.gain, code, firstLine), make("details", {}, make("summary", {}, "this test alone"), lines)] : lines;
  const facts = [
    answer.reason,
    answer.coverage && `${answer.coverage.covered.length} of ${answer.coverage.covered.length + answer.coverage.missed.length} lines`,
    mutants.length && `${mutants.length - survivors.length} of ${mutants.length} mutants killed`,
    answer.mutation?.note,
    ...Object.entries(answer.measures).filter(([, value]) => value !== null).map(([name, value]) => `${name} ${value}`),
    answer.rounds.length > 1 && `rounds: ${answer.rounds.join(" → ")}`,
  ];
  // A tool's mutants have no line in its specification.
  const unplaced = survivors.filter((mutant) => !mutant.line && mutant.diff).map((mutant) => `${mutant.id} ${mutant.operator}\n${mutant.diff}`);
  answer = { ...answer, survivors: unplaced.join("\n\n") };
  const part = (title, open) => answer[title] && make("details", { open }, make("summary", {}, title === "test" ? board.written : title), make("pre", {}, String(answer[title])));
  return make("section", {},
    make("h3", {}, named(board, answer.entrant), answer.sample !== null && `, sample ${answer.sample + 1}`, " ", badge(answer.outcome), flagged(answer.flags)),
    make("small", {}, facts.filter(Boolean).join(" · ")), views,
    [part("test", true), part("log", answer.outcome !== "passed"), part("survivors", false), part("reply", false), part("prompt", false)].filter(Boolean));
}
