// Tells a letter that is a command from one that begins a word.

const LETTER_PAUSE = 700; // milliseconds without another letter, after which one stands alone

// A dead key, which begins an accented letter, counts too.
const isCharacter = (event) => [...event.key].length === 1 || ["Dead", "Process"].includes(event.key);

// `onWaiting` is called whenever a command starts or stops waiting.
function createLetters(onWaiting) {
  let waiting = null;
  let lastOfWord = -Infinity;

  function take() {
    const taken = waiting;
    waiting = null;
    if (taken) {
      clearTimeout(taken.timer);
      onWaiting();
    }
    return taken;
  }

  return {
    // The command is obeyed after the pause, unless a word is made of its letter first.
    wait(letter, act) {
      waiting = { letter, act, timer: setTimeout(() => take().act(), LETTER_PAUSE) };
      onWaiting();
    },
    get letter() {
      return waiting?.letter;
    },
    inWord: (event) => waiting !== null || event.timeStamp - lastOfWord < LETTER_PAUSE,
    // This key is part of a word. Returns the letter before it that was waiting, if any.
    spell(event) {
      lastOfWord = event.timeStamp;
      return take()?.letter ?? "";
    },
    // No word goes on. Returns the command that was waiting, if any.
    end() {
      lastOfWord = -Infinity;
      return take()?.act;
    },
  };
}
