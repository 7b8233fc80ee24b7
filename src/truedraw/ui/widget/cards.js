// Rows and clusters as elements. `layout` has the `kind` of the rows and the names of their
// `columns`. `hands` has the state of the person's choice (`chosen`, `held`, `cursor`) and what a
// click does (`pick`, `hold`, `send`).

function picture(item) {
  const title = `Row ${item.number}. ${item.caption}`;
  if (!item.image) return el("span", { class: "td-missing", title }, "no image");
  return el("img", { src: item.image, alt: title, title, draggable: "false" });
}

// An image is picked up by a click on it, and a line by its number, so that a click elsewhere on a
// card always means the card. Without `hands`, rows are only for looking at.
function rowAttributes(item, hands) {
  return {
    class: classes("td-row", item.placed && "td-placed", item.row === hands?.held && "td-held"),
    "data-row": item.number,
  };
}

function pictures(items, hands) {
  const click = (item) => hands && ((event) => hands.hold(item.row, event));
  const tile = (item) => el("div", { ...rowAttributes(item, hands), click: click(item) }, picture(item));
  return el("div", { class: "td-pictures" }, items.map(tile));
}

// Groups of rows, each as [its title, its items].
function lines(layout, groups, hands) {
  const handle = (item) => {
    if (!hands) return faint(String(item.number));
    const click = (event) => hands.hold(item.row, event);
    return el("button", { class: "td-handle", title: "Pick this row up, to read, move or name it", click }, String(item.number));
  };
  const line = (title, item) => {
    const cells = layout.kind === "table" ? item.cells : [item.caption];
    const shown = cells.map((cell) => el("td", { title: cell }, cell));
    return el("tr", rowAttributes(item, hands), el("th", {}, title), el("td", {}, handle(item)), shown);
  };
  const names = layout.columns.map((name) => el("th", { title: name }, name));
  const head = layout.kind === "table" && el("tr", {}, el("th"), el("th", {}, "row"), names);
  const bodies = groups
    .filter(([, items]) => items.length)
    .map(([title, items]) => el("tbody", {}, items.map((item, at) => line(at ? "" : title, item))));
  return el("div", { class: `td-lines td-${layout.kind}` }, el("table", {}, el("thead", {}, head), bodies));
}

function card(layout, cluster, hands) {
  const chosen = hands.chosen.has(cluster.id);
  const shown = cluster.sample.length + cluster.placed.length + cluster.doubtful.length;
  const more = (event) => {
    event.stopPropagation();
    hands.send("more", cluster.id);
  };
  const head = el(
    "div",
    { class: "td-head" },
    el("button", { class: "td-name", "aria-pressed": String(chosen) }, `Cluster ${cluster.id}`),
    cluster.name && el("strong", { class: "td-given" }, cluster.name),
    faint([counted(cluster.size, "row"), cluster.relation].filter(Boolean).join(", ")),
  );
  const moreButton = shown < cluster.size && el("button", { class: "td-more", click: more }, "more");
  const traits = cluster.traits.length > 0 && el("div", { class: "td-traits" }, cluster.traits.join("; "));
  let content;
  if (layout.kind === "images") {
    // The heading takes the middle, where people click to choose a card.
    const beside = [...cluster.placed, ...cluster.doubtful];
    const title = beside.length ? (cluster.placed.length ? "yours, and doubtful" : "doubtful") : "";
    content = [
      el("div", {}, el("div", { class: "td-caption" }, faint("sample")), pictures(cluster.sample, hands)),
      el("div", {}, head, traits),
      el("div", {}, el("div", { class: "td-caption" }, faint(title), moreButton), pictures(beside, hands)),
    ];
  } else {
    const groups = [["sample", cluster.sample], ["yours", cluster.placed], ["doubtful", cluster.doubtful]];
    content = [el("div", { class: "td-caption" }, head, moreButton), traits, lines(layout, groups, hands)];
  }
  const attributes = {
    class: classes("td-card", layout.kind === "images" && "td-gallery", chosen && "td-chosen", cluster.id === hands.cursor && "td-cursor"),
    "data-cluster": cluster.id,
    style: `--colour: ${cluster.colour}`,
    click: () => hands.pick(cluster.id),
  };
  return el("div", attributes, content);
}

// One or two items in full, a column each. What two have in common is faint.
function sideBySide(map, items) {
  const line = (name, cell) => {
    const cells = items.map(cell);
    const equal = cells.length > 1 && cells[0] === cells[1];
    return el("tr", { class: classes(equal && "td-equal") }, el("th", {}, name), cells.map((content) => el("td", {}, content)));
  };
  const numbers = items.map((item) => el("th", { "data-row": item.number }, `row ${item.number}`));
  const body =
    map.kind === "images"
      ? [line("", picture), line("", (item) => item.caption)]
      : items[0].fields.map(([name], at) => line(name, (item) => item.fields[at][1]));
  return el("table", { class: "td-full" }, el("tr", {}, el("th"), numbers), body);
}

// One answer of a conflict, with a few rows from each of its sides.
function answerCard(layout, { text, sides }, role) {
  const rows = layout.kind === "images" ? sides.map((side) => pictures(side)) : lines(layout, sides.map((side) => ["", side]));
  return el("div", { class: role }, el("strong", {}, text), rows);
}
