// The buttons, by where they stand. No button ever takes the place of another within one kind of
// question, so a second click cannot land on a different command.

const isFree = (screen) => !screen.done && !screen.conflict;

function canName(screen, hands) {
  if (!isFree(screen) || screen.mode === "pairs") return false;
  return screen.mode === "rows" || hands.held !== null || hands.chosen.size > 0;
}

// An action that is `typed` is also obeyed when its letter is all that the box for names holds.
function actionsOf(screen, hands) {
  const { chosen, held } = hands;
  const free = isFree(screen);
  const action = (key, label, enabled, ...command) => ({ key, label, enabled, act: () => hands.send(...command) });
  const typed = (...parts) => ({ ...action(...parts), typed: true });
  const tab = (key, label, mode) => ({ ...action(key, label, free, "mode", mode), pressed: screen.mode === mode });
  const name = { key: "n", label: "Name", enabled: canName(screen, hands), instant: true, act: () => hands.name() };
  const verdict = (key, label, same) => ({ ...action(key, label, free, "reply", same), instant: true });
  const own = {
    clusters: {
      before: [
        typed("s", "Split", free && chosen.size > 0, "split", ...chosen),
        typed("m", "Merge", free && chosen.size > 1, "merge", ...chosen),
      ],
      after: [name, typed("o", "Take out", free && held !== null, "move", held, null)],
    },
    rows: { before: [], after: [name, typed("k", "Can't tell", free, "reply", null)] },
    pairs: {
      before: [verdict("y", "Same", true), verdict("n", "Different", false), verdict("k", "Can't tell", null)],
      after: [],
    },
    found: { before: [{ key: "l", label: "All listed", enabled: free, act: hands.pickAll }], after: [name] },
  }[screen.mode];
  const { suspect } = screen;
  return {
    ...own,
    tabs: [tab("c", "Clusters", "clusters"), tab("r", "Rows", "rows"), tab("p", "Pairs", "pairs")],
    whole: [
      // An answer that waits on a conflict is the latest, so it is the one to take back.
      typed("u", "Undo", screen.undoable || !!screen.conflict, screen.conflict ? "cancel" : "undo"),
      action("a", "Accept", free && screen.mode === "clusters" && screen.clusters.length > 0, "accept"),
    ],
    settle: screen.conflict
      ? [action("Escape", "Keep the earlier", true, "cancel"), action("d", "Drop the earlier", true, "insist")]
      : [],
    suspect: suspect
      ? [
          action("e", "Correct it", free && suspect.askable, "check", suspect.number),
          action("t", "Take it back", free, "take back", suspect.number),
          action("i", "It is right", free, "confirm", suspect.number),
        ]
      : [],
  };
}
