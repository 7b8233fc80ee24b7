// Which keys are the notebook's, and numbers that are typed a digit at a time.

const NUMBER_PAUSE = 1500; // milliseconds without a digit, after which the next starts a new number

const isForNotebook = (event) =>
  event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key === "Enter");

// JupyterLab ignores keys typed within an element that has this attribute, or else a letter would
// add or delete a cell. It looks as each key goes down, at the document, so the window can decide
// first. Undo, copy and the like in a text box stay with the box. Returns a function that stops it.
function shareKeys(root) {
  const attribute = "data-lm-suppress-shortcuts";
  const decide = (event) => {
    const edits = event.target.tagName === "INPUT" && !["Enter", "s"].includes(event.key);
    root.toggleAttribute(attribute, edits || !isForNotebook(event));
  };
  root.toggleAttribute(attribute, true);
  window.addEventListener("keydown", decide, true);
  return () => window.removeEventListener("keydown", decide, true);
}

function createNumber() {
  let digits = "";
  let lastTime = -Infinity;
  return {
    // The number so far, and the one that it replaces, which is null for a first digit.
    type(event) {
      if (event.timeStamp - lastTime > NUMBER_PAUSE) digits = "";
      lastTime = event.timeStamp;
      const before = digits ? Number(digits) : null;
      digits += event.key;
      return [Number(digits), before];
    },
    end() {
      digits = "";
    },
  };
}
