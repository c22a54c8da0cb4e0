// What the repository's own tests catch, what a model adds, and what nobody catches.

function gainTable(board, scope) {
  const found = board.gains.filter(([task]) => scope === "all" || board.tasks[task][0] === scope);
  const added = ([, , counts]) => counts[1] + counts[4];
  const shown = Number(state().shown ?? PAGE);
  const rows = found.sort((a, b) => added(b) - added(a)).slice(0, shown).map(([task, entrant, counts]) =>
    [taskLink(board, task, entrant), named(board, entrant), ...counts.map((count) => count ?? "n/a")]);
  const more = found.length > shown && make("p", {}, make("a", { href: address({ scope, shown: 5 * shown }) }, "Show more"));
  return found.length ? card("Gain by function", table(["task", "model", ...board.gain_columns], rows), more, note(board.gain_note)) : null;
}

function gainView(gain, code, firstLine) {
  if (gain.fault) return note(`The gain is unknown: ${gain.fault}.`);
  const mutants = gain.own_mutation?.mutants ?? [];
  const catcherOf = (mutant) => (!survives(mutant) ? "own" : gain.new_kills.includes(mutant.id) ? "added" : "nobody");
  const lines = { own: gain.own_coverage?.covered ?? [], added: gain.new_lines ?? [] };
  lines.nobody = (gain.own_coverage?.missed ?? []).filter((line) => !lines.added.includes(line));
  const legend = Object.entries({ own: "own tests", added: "model adds", nobody: "nobody" }).map(([kind, label]) => {
    const counts = [gain.own_coverage && `${lines[kind].length} lines`, gain.own_mutation && `${mutants.filter((each) => catcherOf(each) === kind).length} mutants`];
    return [make("span", { class: kind }, ` ${label}: ${counts.filter(Boolean).join(", ")} `), " "];
  });
  const kindOf = (line) => Object.keys(lines).find((kind) => lines[kind].includes(line));
  return make("div", { class: "gain" }, make("p", { class: "note" }, legend), listing(code, firstLine, kindOf, mutants.filter(survives), catcherOf));
}
