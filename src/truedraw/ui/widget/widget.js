// Draws the screen that Python sends, keeps the person's choice, and sends back commands.

const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const GONE =
  "The kernel has stopped or restarted, so this widget takes no more answers. Run the cell again: " +
  "a run with journal= goes on where it was.";

function render({ model, el: host }) {
  const map = model.get("_map");
  let screen = {};
  let busy = false;
  let notice = ""; // said in place of the screen's message, until the next key or click
  let clicked = false; // whether the mouse made the choice, so that letters are its name
  const number = createNumber();
  const letters = createLetters(markBusy);
  const hands = {
    chosen: new Set(), // ids of clusters, or rows that were found
    held: null, // a row that waits to be moved or named
    cursor: null, // the card, or the row that was found, that the keys are on
    pick,
    hold,
    pickAll,
    send,
    name: giveName,
  };

  const chart = createMap(map, (at, event) => (event.shiftKey ? hold(map.rows[at], event) : pickAndShow(screen.labels[at])));
  const listId = `td-names-${Math.random().toString(36).slice(2)}`;
  const knownNames = el("datalist", { id: listId });
  const nameBox = el("input", { type: "text", list: listId, placeholder: "a name", "aria-label": "A name", autocomplete: "off", input: drawStatus });
  const findBox = el("input", { type: "search", placeholder: "find a word  /", "aria-label": "Find rows by a word", autocomplete: "off" });
  const [tabs, whole, before, after] = [0, 1, 2, 3].map(() => el("div", { class: "td-bar" }));
  const title = el("strong", { class: "td-title" });
  const advice = el("div", { class: "td-advice" });
  const suspect = el("div", { class: "td-bar td-suspect" });
  const status = el("div", { class: "td-status", role: "status" });
  const meanings = el("div", { class: "td-meanings td-faint" });
  const detail = el("div", { class: "td-detail" });
  const cards = el("div", { class: "td-cards" });
  const notes = map.notes.map((note) => el("div", { class: "td-faint" }, note));
  const root = el(
    "div",
    { class: "truedraw", tabindex: 0, keydown: onKey, focusin: markTyping },
    el("div", { class: "td-gone td-error", role: "alert" }, GONE),
    el("div", { class: "td-bar td-top" }, title, findBox, tabs, whole),
    el("div", { class: "td-bar td-answers" }, before, nameBox, knownNames, after),
    meanings,
    advice,
    status,
    suspect,
    el("div", { class: "td-body" }, el("div", { class: "td-side" }, detail, chart.element, notes), cards),
  );
  root.addEventListener("click", onAnyClick, true);

  // Commands

  function send(command, ...of) {
    if (busy || root.closest(".td-orphan, .jupyter-widgets-disconnected")) return;
    busy = true;
    markBusy();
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

  const actions = () => Object.values(actionsOf(screen, hands)).flat();
  const actionFor = (letter) => actions().find(({ key, enabled }) => enabled && key === letter.toLowerCase());
  const choosing = () => isFree(screen) && ["clusters", "found"].includes(screen.mode) && !busy;
  const exists = (id) => screen.clusters.some((cluster) => cluster.id === id);
  const listed = () => (screen.mode === "found" ? screen.found.rows.map((item) => item.row) : screen.cards.map((one) => one.id));

  function giveName(name = nameBox.value) {
    if (!name.trim()) nameBox.focus();
    else if (screen.mode === "rows") send("reply", name);
    else if (hands.held !== null) send("label", name, hands.held);
    else send(screen.mode === "found" ? "label" : "name", name, ...hands.chosen);
  }

  function pick(id) {
    if (!choosing()) return;
    if (hands.held !== null) return send("move", hands.held, id);
    if (!hands.chosen.delete(id)) hands.chosen.add(id);
    draw();
  }

  function pickAll() {
    hands.chosen = new Set(hands.chosen.size < listed().length ? listed() : []);
    draw();
  }

  function pickAndShow(id) {
    if (screen.mode !== "clusters" || !exists(id)) return;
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
    clicked = false;
  }

  // Input

  function onAnyClick(event) {
    number.end();
    letters.end();
    notice = "";
    clicked = true;
    const repeated = event.detail > 1; // the second click of a double click
    if (repeated && event.target.tagName !== "INPUT") event.stopPropagation();
  }

  function onKey(event) {
    if (isForNotebook(event) || event.isComposing) return;
    const handled = event.target.tagName === "INPUT" ? onBoxKey(event) : onShortcut(event);
    if (handled) event.preventDefault();
    if (event.key !== "Tab") event.stopPropagation();
  }

  function onBoxKey({ key, target: box, repeat }) {
    letters.end();
    if (key === "Escape") {
      if (box === nameBox && !box.value) letGo();
      box.value = "";
      clicked = false;
      draw();
      root.focus({ preventScroll: true });
    } else if (key !== "Enter") return false;
    else if (repeat) return true;
    else if (box === findBox) send("find", box.value);
    else if (typedAction()) {
      typedAction().act();
      box.value = "";
    } else if (canName(screen, hands)) giveName();
    return true;
  }

  // The command whose letter is all that the box holds, unless that is a name in use.
  function typedAction() {
    const action = actionFor(nameBox.value);
    return action?.typed && !screen.names.includes(nameBox.value) ? action : undefined;
  }

  function onShortcut(event) {
    const { key } = event;
    if (["Shift", "CapsLock"].includes(key)) return false; // for capitals, and on some keyboards digits
    notice = "";
    const isSign = /^[\d ,/]$/.test(key);
    if (isCharacter(event) && !isSign) return onLetter(event);
    if (isSign && canName(screen, hands) && letters.inWord(event)) return onLetter(event); // as in "S1"
    const waiting = letters.end();
    if (waiting && key !== "Escape" && key !== "Backspace") {
      waiting();
      return true;
    }
    if (/^\d$/.test(key)) {
      if (!event.repeat) typeDigit(event);
      return true;
    }
    number.end();
    if (key === "/") {
      findBox.focus();
      findBox.select();
    } else if (key in STEPS && choosing() && listed().length) {
      stepCursor(STEPS[key]);
    } else if ((key === " " || key === "Enter") && event.target === root) {
      if (hands.cursor !== null) pick(hands.cursor);
    } else if (key === "Escape" && screen.conflict) {
      send("cancel");
    } else if (key === "Escape") {
      letGo();
      draw();
    } else return key === ",";
    return true;
  }

  // After a click on something to name, every letter begins its name. Otherwise a letter is a
  // command if it stands alone. Capitals wait even where a small letter does not: "North" is a name.
  function onLetter(event) {
    number.end();
    if (event.repeat) return true;
    const naming = canName(screen, hands);
    if (!naming && event.key === "u" && letters.letter === "u") letters.end()(); // a run of undos
    const action = actionFor(event.key);
    if (action && !(naming && clicked) && !letters.inWord(event)) {
      if (action.instant && (event.key === action.key || !naming)) {
        action.act();
      } else {
        letters.wait(event.key, () => actionFor(event.key)?.act());
        post({ do: "ping" }); // if the kernel has gone, say so now
      }
      return true;
    }
    const begun = letters.spell(event);
    if (naming) {
      nameBox.value += begun;
      nameBox.focus(); // the browser then types this key there
      return false;
    }
    if (choosing()) notice = "Choose what to name first.";
    drawStatus();
    return true;
  }

  // "1" chooses cluster 1 at once, and a "6" after it takes that back and chooses 16. With a row
  // in hand, a number only points at its card, and Enter moves the row.
  function typeDigit(event) {
    if (!isFree(screen) || screen.mode !== "clusters") return;
    clicked = false;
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
    clicked = false;
    const ids = listed();
    const at = ids.indexOf(hands.cursor);
    hands.cursor = at < 0 ? ids[0] : ids[(at + step + ids.length) % ids.length];
    draw();
    reveal(hands.cursor);
  }

  // Drawing

  // Scrolls the cards alone: scrollIntoView would move the notebook, and the buttons with it.
  function reveal(id) {
    const card = cards.querySelector(`[data-cluster="${id}"], [data-found="${id}"]`);
    if (!card) return screen.mode === "clusters" && send("reveal", id);
    const bottom = card.offsetTop + card.offsetHeight - cards.clientHeight;
    cards.scrollTop = Math.min(card.offsetTop, Math.max(cards.scrollTop, bottom));
  }

  function markBusy() {
    root.setAttribute("aria-busy", String(busy || letters.letter !== undefined));
  }

  function markTyping() {
    const inBox = root.getRootNode().activeElement === nameBox;
    root.classList.toggle("td-typing", inBox || (clicked && canName(screen, hands)));
  }

  function drawStatus() {
    const tone = notice || screen.tone === "error" ? "td-error" : "td-said";
    const typed = typedAction();
    const next = typed ? `Enter: ${typed.label}. For the name "${nameBox.value}", click Name.` : hint(map, screen, hands);
    fill(status, el("span", { class: tone }, notice || screen.message), " ", faint(next));
  }

  function drawDetail() {
    const looked = model.get("_looked");
    fill(detail, hands.held !== null && looked?.row === hands.held && sideBySide(map, [looked]));
  }

  function draw() {
    const active = root.getRootNode().activeElement;
    const focused = root.contains(active);
    const buttons = Object.fromEntries(Object.entries(actionsOf(screen, hands)).map(([place, list]) => [place, list.map(button)]));
    fill(title, heading(screen));
    fill(tabs, buttons.tabs);
    fill(whole, buttons.whole);
    fill(before, buttons.before);
    fill(after, buttons.after, el("div", { class: "td-bar td-settle" }, buttons.settle));
    nameBox.hidden = screen.mode === "pairs";
    nameBox.disabled = !canName(screen, hands);
    findBox.disabled = !isFree(screen);
    fill(knownNames, screen.names.map((name) => el("option", { value: name })));
    fill(meanings, explanation(map, screen));
    fill(advice, standing(screen));
    fill(suspect, screen.suspect && el("span", {}, screen.suspect.text), buttons.suspect);
    drawStatus();
    const scrolled = cards.scrollTop;
    fill(cards, content(map, screen, hands));
    cards.scrollTop = scrolled;
    drawDetail();
    if (screen.mode === "found") chart.draw(screen, new Set(), hands.chosen.size ? [...hands.chosen] : listed());
    else chart.draw(screen, hands.chosen, [hands.held, ...screen.asked.map((item) => item.row)]);
    // The element in focus may just have been replaced.
    const typing = !nameBox.disabled && (screen.mode === "rows" || active === nameBox);
    const searching = active === findBox && screen.tone === "error" && !findBox.disabled; // nothing was found
    if (focused && !searching) (typing ? nameBox : root).focus({ preventScroll: true });
    markTyping();
  }

  function update() {
    if (model.get("_screen").turn === screen.turn) return;
    screen = model.get("_screen");
    if (!screen.keep) {
      letGo();
      nameBox.value = "";
    }
    busy = false;
    markBusy();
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
    letters.end();
    model.off("change:_screen", update);
    model.off("change:_looked", drawDetail);
  };
}

export default { render };
