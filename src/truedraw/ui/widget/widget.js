// Draws the screen that Python sends, and sends back commands. No button ever takes the place of
// another within one kind of question, so a second click cannot land on a different command.

const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const GONE =
  "The kernel has stopped or restarted, so this widget takes no more answers. Run the cell again: " +
  "a run with journal= goes on where it was.";

function render({ model, el: host }) {
  const map = model.get("_map");
  let screen = {};
  let busy = false;
  let notice = ""; // said in place of the screen's message, until the next key or click
  const number = createNumber();
  const hands = {
    chosen: new Set(), // ids of clusters
    held: null, // a row that waits to be moved or named
    cursor: null, // the id of the card that the keys are on
    pick,
    hold,
    more: (id) => send("more", id),
  };

  const chart = createMap(map, (at, event) => (event.shiftKey ? hold(map.rows[at], event) : pickAndShow(screen.labels[at])));
  const listId = `td-names-${Math.random().toString(36).slice(2)}`;
  const knownNames = el("datalist", { id: listId });
  const nameBox = el("input", { type: "text", list: listId, placeholder: "a name", "aria-label": "A name", autocomplete: "off" });
  const [top, before, after] = [0, 1, 2].map(() => el("div", { class: "td-bar" }));
  const status = el("div", { class: "td-status", role: "status" });
  const meanings = el("div", { class: "td-meanings td-faint" });
  const detail = el("div", { class: "td-detail" });
  const cards = el("div", { class: "td-cards" });
  const notes = map.notes.map((note) => el("div", { class: "td-faint" }, note));
  const root = el(
    "div",
    { class: "truedraw", tabindex: 0, keydown: onKey },
    el("div", { class: "td-gone td-error", role: "alert" }, GONE),
    top,
    el("div", { class: "td-bar td-answers" }, before, nameBox, knownNames, after),
    meanings,
    status,
    el("div", { class: "td-body" }, el("div", { class: "td-side" }, detail, chart.canvas, notes), cards),
  );
  root.addEventListener("click", onAnyClick, true);

  // Commands

  function send(command, ...of) {
    if (busy || root.closest(".td-orphan, .jupyter-widgets-disconnected")) return;
    busy = true;
    root.setAttribute("aria-busy", "true");
    post({ do: command, of, turn: screen.turn });
  }

  // After a restart, JupyterLab's only sign that the kernel has gone is that sending throws.
  function post(message) {
    try {
      model.send(message);
    } catch {
      root.classList.add("td-orphan");
    }
  }

  const free = () => !screen.done && !screen.conflict;
  const choosing = () => free() && screen.mode === "clusters" && !busy;
  const exists = (id) => screen.clusters.some((cluster) => cluster.id === id);
  const rowToName = () => (screen.mode === "rows" ? screen.asked[0].row : hands.held);
  const canName = () => free() && screen.mode !== "pairs" && (rowToName() !== null || hands.chosen.size > 0);

  function giveName(name = nameBox.value) {
    if (!name.trim()) nameBox.focus();
    else if (rowToName() !== null) send("label", rowToName(), name);
    else send("name", name, ...hands.chosen);
  }

  function pick(id) {
    if (!choosing() || !exists(id)) return;
    if (hands.held !== null) return send("move", hands.held, id);
    if (!hands.chosen.delete(id)) hands.chosen.add(id);
    draw();
  }

  function pickAndShow(id) {
    pick(id);
    if (hands.chosen.has(id)) reveal(id);
  }

  // While clusters are being chosen, or a row of another cluster is held, the click is the card's.
  function hold(row, event) {
    const cardOf = (node) => node?.closest(".td-card");
    const target = cardOf(event.target);
    const elsewhere = hands.held !== null && target !== cardOf(cards.querySelector(".td-held"));
    if (target && (hands.chosen.size || elsewhere)) return;
    event.stopPropagation();
    if (busy || screen.conflict || screen.mode !== "clusters") return;
    hands.chosen.clear();
    hands.held = hands.held === row ? null : row;
    if (hands.held !== null) post({ do: "look", of: [row] });
    draw();
  }

  function letGo() {
    Object.assign(hands, { chosen: new Set(), held: null, cursor: null });
  }

  // The buttons, by where they stand.
  function actions() {
    const { chosen, held } = hands;
    const action = (key, label, enabled, ...command) => ({ key, label, enabled, act: () => send(...command) });
    const tab = (key, label, mode) => ({ ...action(key, label, free(), "mode", mode), pressed: screen.mode === mode });
    const name = { key: "n", label: "Name", enabled: canName(), act: () => giveName() };
    const rows = screen.asked.map((item) => item.row);
    const own = {
      clusters: {
        before: [
          action("s", "Split", free() && chosen.size > 0, "split", ...chosen),
          action("m", "Merge", free() && chosen.size > 1, "merge", ...chosen),
        ],
        after: [name, action("o", "Take out", free() && held !== null, "move", held, null)],
      },
      rows: { before: [], after: [name, action("k", "Can't tell", free(), "skip", ...rows)] },
      pairs: {
        before: [
          action("y", "Same", free(), "pair", ...rows, true),
          action("n", "Different", free(), "pair", ...rows, false),
          action("k", "Can't tell", free(), "pair", ...rows, null),
        ],
        after: [],
      },
    }[screen.mode];
    const settle = [action("Escape", "Keep the earlier", true, "cancel"), action("d", "Drop the earlier", true, "insist")];
    return {
      ...own,
      tabs: [tab("c", "Clusters", "clusters"), tab("r", "Rows", "rows"), tab("p", "Pairs", "pairs")],
      whole: [
        // An answer that waits on a conflict is the latest, so it is the one to take back.
        action("u", "Undo", screen.answers > 0 || !!screen.conflict, screen.conflict ? "cancel" : "undo"),
        action("a", "Accept", free() && screen.mode === "clusters" && screen.clusters.length > 0, "accept"),
      ],
      settle: screen.conflict ? settle : [],
    };
  }

  // Input

  function onAnyClick(event) {
    number.end();
    notice = "";
    const repeated = event.detail > 1; // the second click of a double click
    if (repeated && event.target !== nameBox) event.stopPropagation();
  }

  function onKey(event) {
    if (isForNotebook(event) || event.isComposing) return;
    const handled = event.target === nameBox ? onBoxKey(event) : onShortcut(event);
    if (handled) event.preventDefault();
    if (event.key !== "Tab") event.stopPropagation();
  }

  function onBoxKey(event) {
    if (event.key === "Escape") root.focus({ preventScroll: true });
    else if (event.key === "Enter" && canName()) giveName();
    else return false;
    return true;
  }

  function onShortcut(event) {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (key === "Shift") return false; // some keyboards need it for digits
    notice = "";
    if (/^\d$/.test(key)) {
      if (!event.repeat) typeDigit(event);
      return true;
    }
    number.end();
    const action = Object.values(actions()).flat().find((action) => action.key === key);
    if (action) {
      if (action.enabled && !event.repeat) action.act();
    } else if (key in STEPS && choosing() && screen.cards.length) {
      stepCursor(STEPS[key]);
    } else if ((key === " " || key === "Enter") && event.target === root) {
      if (hands.cursor !== null) pick(hands.cursor);
    } else if (key === "Escape") {
      letGo();
      draw();
    } else return key === ",";
    return true;
  }

  // "1" chooses cluster 1 at once, and a "6" after it takes that back and chooses 16. With a row
  // in hand, a number only points at its card, and Enter moves the row.
  function typeDigit(event) {
    if (!free() || screen.mode !== "clusters") return;
    const [id, replaced] = number.type(event);
    if (screen.clusters.every((cluster) => cluster.id < 10)) number.end();
    if (!exists(id)) notice = `There is no cluster ${id}.`;
    if (hands.held === null) {
      hands.cursor = null;
      for (const toggled of [replaced, id].filter(exists)) {
        if (!hands.chosen.delete(toggled)) hands.chosen.add(toggled);
      }
    } else hands.cursor = exists(id) ? id : null;
    draw();
    if (exists(id)) reveal(id);
  }

  function stepCursor(step) {
    const ids = screen.cards.map((cluster) => cluster.id);
    const at = ids.indexOf(hands.cursor);
    hands.cursor = at < 0 ? ids[0] : ids[(at + step + ids.length) % ids.length];
    draw();
    reveal(hands.cursor);
  }

  // Drawing

  // Scrolls the cards alone: scrollIntoView would move the notebook, and the buttons with it.
  function reveal(id) {
    const card = cards.querySelector(`[data-cluster="${id}"]`);
    if (!card) return screen.mode === "clusters" && send("find", id);
    const bottom = card.offsetTop + card.offsetHeight - cards.clientHeight;
    cards.scrollTop = Math.min(card.offsetTop, Math.max(cards.scrollTop, bottom));
  }

  function hint() {
    if (screen.conflict) return "Keep those shown below, or drop them for the new one.";
    if (screen.done) return "The labels are in run.labels_, and their names in run.names_.";
    if (screen.mode === "pairs") return "Do these two belong in the same cluster?";
    if (screen.mode === "rows") return "What is this row? Click a name, or type one.";
    if (hands.held !== null) return "Click the cluster that this row belongs in, name it, or press Esc.";
    if (hands.chosen.size) return `Chosen: ${[...hands.chosen].join(", ")}.`;
    return `Click clusters to choose them. To move a row, click its ${map.kind === "images" ? "image" : "number"}.`;
  }

  function explanation() {
    if (screen.mode === "rows") return "Rows of one name form one cluster, and similar rows follow them.";
    if (screen.mode === "pairs") return "Similar rows follow each answer.";
    return [el("b", {}, "Split"), `: ${map.meanings.split}. `, el("b", {}, "Merge"), `: ${map.meanings.merge}.`];
  }

  function content() {
    if (screen.conflict) return screen.conflict.map((earlier) => contradicted(map, earlier));
    if (screen.mode === "pairs") return sideBySide(map, screen.asked);
    if (screen.mode === "rows") {
      const offer = (name) => button({ label: name, pressed: name === screen.guess, act: () => giveName(name) });
      return [el("div", { class: "td-bar td-offers" }, screen.names.map(offer)), sideBySide(map, screen.asked)];
    }
    return [screen.cards.map((cluster) => card(map, cluster, hands)), screen.pages > 1 && pager()];
  }

  function pager() {
    const turn = (label, page) => button({ label, enabled: page >= 0 && page < screen.pages, act: () => send("page", page) });
    const place = faint(`Page ${screen.page + 1} of ${screen.pages}`);
    return el("div", { class: "td-bar td-pager" }, turn("Previous", screen.page - 1), place, turn("Next", screen.page + 1));
  }

  function drawDetail() {
    const looked = model.get("_looked");
    fill(detail, hands.held !== null && looked?.row === hands.held && sideBySide(map, [looked]));
  }

  function draw() {
    const active = root.getRootNode().activeElement;
    const focused = root.contains(active);
    const buttons = Object.fromEntries(Object.entries(actions()).map(([place, list]) => [place, list.map(button)]));
    const state = screen.done ? "Accepted: " : "";
    const title = `${state}${counted(screen.clusters.length, "cluster")} after ${counted(screen.answers, "answer")}`;
    fill(top, el("strong", { class: "td-title" }, title), el("div", { class: "td-bar td-tabs" }, buttons.tabs), buttons.whole);
    fill(before, buttons.before);
    fill(after, buttons.after, el("div", { class: "td-bar td-settle" }, buttons.settle));
    nameBox.hidden = screen.mode === "pairs";
    nameBox.disabled = !canName();
    fill(knownNames, screen.names.map((name) => el("option", { value: name })));
    fill(meanings, explanation());
    const tone = notice || screen.tone === "error" ? "td-error" : "td-said";
    fill(status, el("span", { class: tone }, notice || screen.message), " ", faint(hint()));
    const scrolled = cards.scrollTop;
    fill(cards, content());
    cards.scrollTop = scrolled;
    drawDetail();
    chart.draw(screen, hands.chosen, [hands.held, ...screen.asked.map((item) => item.row)]);
    // The element in focus may just have been replaced.
    const typing = !nameBox.disabled && (screen.mode === "rows" || active === nameBox);
    if (focused) (typing ? nameBox : root).focus({ preventScroll: true });
  }

  function update() {
    if (model.get("_screen").turn === screen.turn) return;
    screen = model.get("_screen");
    if (!screen.keep) {
      letGo();
      nameBox.value = "";
    }
    busy = false;
    root.setAttribute("aria-busy", "false");
    root.dataset.turn = screen.turn;
    draw();
    if (screen.reveal === "first" || screen.conflict || screen.asked.length) cards.scrollTop = 0;
    else if (screen.reveal != null) reveal(screen.reveal);
  }

  host.append(root);
  const stopSharing = shareKeys(root);
  model.on("change:_screen", update);
  model.on("change:_looked", drawDetail);
  update();
  return () => {
    stopSharing();
    model.off("change:_screen", update);
    model.off("change:_looked", drawDetail);
  };
}

export default { render };
