// What each kind of screen says and shows.

function hint(map, screen, hands) {
  if (screen.conflict) return "Keep the earlier ones, or drop them for the new one.";
  if (screen.done) return "The labels are in run.labels_, and their names in run.names_.";
  if (screen.mode === "pairs") return "Do these two belong in the same cluster?";
  if (screen.mode === "rows") return "What is this row? Click a name, or type one.";
  if (screen.mode === "found") {
    return hands.chosen.size ? `Chosen: ${counted(hands.chosen.size, "row")}. Type a name.` : "Click rows to choose them.";
  }
  if (hands.held !== null) return "Click the cluster that this row belongs in, name it, or press Esc.";
  if (hands.chosen.size) return `Chosen: ${[...hands.chosen].join(", ")}.`;
  return `Click clusters to choose them. To move a row, click its ${map.kind === "images" ? "image" : "number"}.`;
}

function explanation(map, screen) {
  if (screen.mode === "pairs") return "Similar rows follow each answer.";
  if (screen.mode !== "clusters") return "Rows of one name form one cluster, and similar rows follow them.";
  return [el("b", {}, "Split"), `: ${map.meanings.split}. `, el("b", {}, "Merge"), `: ${map.meanings.merge}.`];
}

function heading(screen) {
  if (screen.mode === "found") return screen.found.title;
  const state = screen.done ? "Accepted: " : "";
  return `${state}${counted(screen.clusters.length, "cluster")} after ${counted(screen.answers, "answer")}`;
}

function standing(screen) {
  const question = "These cards are a question, not the result. The best guess is in run.labels_. ";
  return [screen.question && el("b", {}, question), screen.advice, " ", faint(screen.matter)];
}

function content(map, screen, hands) {
  const layout = { kind: map.kind, columns: screen.columns };
  if (screen.conflict) {
    const { latest, earlier } = screen.conflict;
    return [answerCard(layout, latest, "td-new"), earlier.map((answer) => answerCard(layout, answer, "td-earlier"))];
  }
  if (screen.mode === "pairs") return sideBySide(map, screen.asked);
  if (screen.mode === "rows") {
    const offer = (name) => button({ label: name, pressed: name === screen.guess, act: () => hands.name(name) });
    return [el("div", { class: "td-bar td-offers" }, screen.names.map(offer)), sideBySide(map, screen.asked)];
  }
  const shown = screen.mode === "found" ? foundRows(screen.found, hands) : screen.cards.map((one) => card(layout, one, hands));
  return [shown, screen.pages > 1 && pager(screen, hands)];
}

function foundRows({ columns, rows }, hands) {
  const line = (item) => {
    const chosen = hands.chosen.has(item.row);
    const attributes = {
      class: classes("td-row", item.placed && "td-placed", chosen && "td-chosen", item.row === hands.cursor && "td-cursor"),
      "data-row": item.number,
      "data-found": item.row,
      click: () => hands.pick(item.row),
    };
    const handle = el("button", { class: "td-name", "aria-pressed": String(chosen) }, String(item.number));
    const image = item.image && el("td", {}, picture(item));
    const cells = item.cells.map((cell) => el("td", {}, cell));
    return el("tr", attributes, el("td", {}, handle), el("td", { class: "td-home" }, item.home), cells, image);
  };
  const names = ["row", "cluster", ...columns].map((name) => el("th", { title: name }, name));
  return el("table", { class: "td-found" }, el("thead", {}, el("tr", {}, names)), el("tbody", {}, rows.map(line)));
}

function pager({ page, pages }, hands) {
  const turn = (label, to) => button({ label, enabled: to >= 0 && to < pages, act: () => hands.send("page", to) });
  const place = faint(`Page ${page + 1} of ${pages.toLocaleString("en")}`);
  return el("div", { class: "td-bar td-pager" }, turn("Previous", page - 1), place, turn("Next", page + 1));
}
