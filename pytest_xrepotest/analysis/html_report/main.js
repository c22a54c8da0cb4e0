// Shows the view that the address names.

unpack("index").then((boards) => {
  async function show() {
    const given = state(), board = boards[given.board ?? 0] ?? boards[0];
    const titles = boards.map((each, at) => make("option", { value: at, selected: each === board }, each.title));
    const chooser = make("select", { "aria-label": "task set and evaluator", input: (event) => (location.hash = address({ board: event.target.value })) }, titles);
    const links = [make("a", { href: address({}) }, "Leaderboard"), make("a", { href: address({ view: "tasks" }) }, "Tasks")];
    document.querySelector("header").replaceChildren(make("strong", {}, "pytest-xrepotest"), ...links, boards.length > 1 ? chooser : make("small", {}, board.title));
    const view = given.view === "task" && board.tasks[given.task] ? taskView : given.view === "tasks" ? taskList : overview;
    document.querySelector("main").replaceChildren(...[await view(board, given)].flat());
    if (!given.shown) scrollTo(0, 0);
  }
  addEventListener("hashchange", show);
  show();
});
