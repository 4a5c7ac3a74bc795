"use strict";

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((element) => [element.id, element]));

// What lasts through a reload. It is kept for this tab alone, and the server keeps none of it.

const storage = {
  name: (part) => `cok-agent ${location.pathname} ${part}`,
  load(part, otherwise) {
    try {
      return JSON.parse(sessionStorage.getItem(this.name(part))) ?? otherwise;
    } catch {
      return otherwise;
    }
  },
  save(part, value) {
    try {
      sessionStorage.setItem(this.name(part), JSON.stringify(value));
    } catch {
      notify("The browser can't keep all of this conversation, so a reload would lose some of it.");
    }
  },
};

let key = storage.load("key", "");
let turns = storage.load("turns", []); // Each has `asked` and `checking`, and once it has ended `reply` or `error`.
let files = storage.load("files", []); // Each has `name` and `sources`.
let limits = { bytes: Infinity, characters: Infinity };
let queue = Promise.resolve(); // Files and questions go one at a time, so each question sees all that came before it.
const unfinished = new Set(); // An AbortController for each.

// The server.

class Failure extends Error {}

async function call(path, options = {}) {
  const bytes = String.fromCharCode(...new TextEncoder().encode(key)); // A header can't hold other characters.
  const response = await fetch(path, { ...options, headers: key ? { Authorization: `Bearer ${bytes}` } : {} });
  if (response.ok) return response;
  if (response.status === 401) {
    showGate(true);
    throw new Failure(key ? "That key is wrong." : "");
  }
  const body = await response.json().catch(() => null); // A proxy answers in HTML.
  const plainly = { 413: "That is too large for the server.", 504: "The server took too long to answer. Try again." };
  const otherwise = `The server isn't answering (status ${response.status}). Try again shortly.`;
  throw new Failure(body?.error?.message ?? plainly[response.status] ?? otherwise);
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const blocks = (rest + part.value).split("\n\n");
    rest = blocks.pop();
    yield* blocks.filter((block) => block.startsWith("data: ")).map((block) => JSON.parse(block.slice(6)));
  }
}

function describe(failure) {
  if (failure instanceof Failure) return failure.message;
  return failure.name === "AbortError" ? "Stopped." : "The server can't be reached. Check the connection.";
}

function enqueue(work, control) {
  unfinished.add(control);
  queue = queue.then(work).finally(() => unfinished.delete(control));
}

// Turns.

function request(turn) {
  const sources = files.flatMap((file) => file.sources);
  if (turn.checking) return ["chat/check", { answer: turn.asked, sources }];
  const earlier = turns.slice(0, turns.indexOf(turn)).filter(({ reply, checking }) => reply && !checking);
  const messages = earlier.flatMap(({ asked, reply }) => [
    { role: "user", content: asked },
    { role: "assistant", content: reply.text },
  ]);
  return ["chat", { messages: [...messages, { role: "user", content: turn.asked }], sources }];
}

async function fetchReply(turn, view, signal) {
  const [path, body] = request(turn);
  for await (const event of events(await call(path, { method: "POST", body: JSON.stringify(body), signal }))) {
    if (event.error) throw new Failure(event.error.message);
    if (event.html) return event;
    if (event.partial) view.showReport(event.partial);
    else view.showStep(event.progress);
  }
  throw new Failure("The connection was lost.");
}

function start(turn, view) {
  const control = new AbortController();
  const end = (outcome) => {
    Object.assign(turn, outcome);
    storage.save("turns", turns);
    view.showEnd();
    ui.spoken.textContent = turn.reply?.text ?? turn.error;
  };
  delete turn.error;
  view.showStart(() => control.abort());
  control.signal.onabort = () => end({ error: "Stopped." });
  enqueue(async () => {
    if (control.signal.aborted) return;
    view.showStep(turn.checking ? "Checking" : "Looking for sources");
    try {
      end({ reply: await fetchReply(turn, view, control.signal) });
    } catch (failure) {
      if (control.signal.aborted) return;
      end({ error: describe(failure) || "The server needs its key." });
      if (!ui.draft.value) setDraft(turn.asked, turn.checking); // So that it can be put another way.
    }
  }, control);
}

class TurnView {
  constructor(turn) {
    this.turn = turn;
    const section = ui.turn.content.firstElementChild.cloneNode(true);
    for (const part of ["question", "reply", "shown", "error", "progress"]) this[part] = section.querySelector(`.${part}`);
    this.button = section.querySelector("button"); // One button, so that it keeps the focus as its job changes.
    this.question.textContent = turn.checking ? "Checked answer" : turn.asked;
    ui.turns.append(section);
  }

  /** The question, or the end of a long one, with room below it for the answer. */
  bringIntoView() {
    const top = (element) => element.getBoundingClientRect().top;
    if (top(this.reply) > 0.35 * innerHeight) scrollBy(0, Math.max(top(this.question) - 16, top(this.reply) - 0.35 * innerHeight));
  }

  showStart(stop) {
    const began = Date.now();
    this.error.hidden = true;
    this.shown.replaceChildren();
    this.offer("Stop", stop);
    this.tick = () => {
      const seconds = Math.floor((Date.now() - began) / 1000);
      this.progress.textContent = `${this.step}…${seconds ? ` ${seconds} s` : ""}`;
    };
    this.clock = setInterval(this.tick, 1000);
    this.showStep("Waiting its turn");
  }

  showStep(step) {
    ui.spoken.textContent = this.step = step;
    this.tick();
  }

  /** Markers keep their ids as an answer grows, so the reader's open source and focus can be given back. */
  showReport(html) {
    const focused = this.shown.contains(document.activeElement) && document.activeElement.id;
    const open = this.shown.querySelector(":popover-open")?.id;
    const outside = !this.shown.contains(document.activeElement) && document.activeElement;
    this.shown.innerHTML = html; // The server's renderer has escaped every text in it.
    if (open) document.getElementById(`${open}-marker`)?.focus({ preventScroll: true });
    if (open) document.getElementById(open)?.showPopover();
    (outside || document.getElementById(focused))?.focus({ preventScroll: true });
  }

  showEnd() {
    const { reply, error = "The page was reloaded before the answer came." } = this.turn;
    clearInterval(this.clock);
    this.progress.textContent = "";
    if (reply) {
      this.showReport(reply.html);
      return this.offer("Copy", () => this.copy(reply.copy));
    }
    Object.assign(this.error, { hidden: false, textContent: error });
    this.offer("Retry", () => {
      if (ui.draft.value === this.turn.asked) setDraft("", this.turn.checking);
      start(this.turn, this);
    });
  }

  offer(label, action) {
    Object.assign(this.button, { textContent: label, onclick: action });
  }

  async copy(text) {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // A page that is served without TLS has no clipboard but this one.
      const fill = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
      document.addEventListener("copy", fill, { once: true });
      document.execCommand("copy");
    }
    ui.spoken.textContent = this.button.textContent = "Copied";
    setTimeout(() => (this.button.textContent = "Copy"), 2000);
  }
}

function submit(asked, checking) {
  const turn = { asked, checking };
  turns.push(turn);
  storage.save("turns", turns);
  notify("");
  showFrame();
  const view = new TurnView(turn);
  start(turn, view);
  view.bringIntoView();
}

// Files.

function addFiles(chosen) {
  notify("");
  const earlier = [...files];
  for (const file of chosen) {
    const [control, entry] = [new AbortController(), { name: file.name, sources: [] }];
    files.push(entry);
    enqueue(async () => {
      try {
        const isReplaced = (other) => other.name === file.name && earlier.includes(other);
        entry.sources = await readFile(file, control.signal, isReplaced);
        if (files.includes(entry) && files.some(isReplaced)) {
          files = files.filter((other) => !isReplaced(other));
          notifyAlso(`${file.name} has replaced the earlier file of that name.`);
        }
      } catch (failure) {
        files = files.filter((other) => other !== entry);
        if (!control.signal.aborted) notifyAlso(describe(failure));
      }
      filesChanged();
    }, control);
  }
  showFrame();
}

async function readFile(file, signal, isReplaced) {
  if (file.size > limits.bytes) throw new Failure(`${file.name} is larger than the limit of ${limits.bytes >> 20} MB.`);
  const path = `chat/file?${new URLSearchParams({ name: file.name })}`;
  const { sources, warnings } = await (await call(path, { method: "POST", body: file, signal })).json();
  const all = [...files.flatMap((other) => (isReplaced(other) ? [] : other.sources)), ...sources];
  if (all.reduce((sum, source) => sum + source.text.length, 0) > limits.characters) {
    throw new Failure(`With ${file.name}, the files would hold more text than can be checked at once. Remove one.`);
  }
  warnings.forEach(notifyAlso);
  return sources;
}

function filesChanged() {
  storage.save("files", files.filter((file) => file.sources.length));
  showFrame();
}

function fileChip(file) {
  const remove = element("button", { type: "button", textContent: "×", ariaLabel: `Remove ${file.name}` });
  remove.onclick = () => {
    files = files.filter((other) => other !== file);
    filesChanged();
    ui.attach.focus();
  };
  return element("li", {}, file.sources.length ? file.name : `Reading ${file.name}…`, remove);
}

// All that surrounds the turns.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function notify(text) {
  Object.assign(ui.notice, { textContent: text, hidden: !text });
}

function notifyAlso(text) {
  notify(`${ui.notice.textContent}\n${text}`.trim());
}

function showFrame() {
  ui.welcome.hidden = turns.length > 0 || !ui.welcome.dataset.ready;
  ui.afresh.hidden = turns.length + files.length === 0;
  ui.files.replaceChildren(...files.map(fileChip));
}

function showGate(locked) {
  ui.gate.hidden = !locked;
  ui.composer.hidden = locked;
  (locked ? ui.key : ui.draft).focus({ preventScroll: true });
  ui.key.select();
}

function setDraft(text, checking) {
  ui.draft.value = text;
  ui.checking.checked = checking;
  ui.draft.ariaLabel = checking ? "Text to check" : "Question";
  ui.draft.placeholder = checking ? "Paste an answer from anywhere" : "Ask a question";
  ui.send.textContent = checking ? "Check" : "Ask";
  storage.save("draft", [text, checking]);
}

async function welcome() {
  try {
    const about = await (await call("chat/about")).json();
    const names = about.more ? [...about.sources, `and ${about.more} more`] : about.sources;
    const example = (text) => element("button", { onclick: () => (submit(text, false), ui.draft.focus()) }, text);
    ui.sources.replaceChildren(...names.map((name) => element("li", { dir: "auto" }, name)));
    ui.examples.replaceChildren(...about.examples.map((text) => element("li", {}, example(text))));
    ui.known.hidden = names.length === 0;
    ui.unknown.hidden = names.length > 0;
    ui.offered.hidden = about.examples.length === 0;
    ui.welcome.dataset.ready = true;
    limits = about.limits;
    storage.save("key", key);
    if (!ui.gate.hidden) showGate(false);
    showFrame();
  } catch (failure) {
    notify(describe(failure));
  }
}

ui.gate.onsubmit = (event) => {
  event.preventDefault();
  key = ui.key.value.trim();
  notify("");
  welcome();
};

ui.composer.onsubmit = (event) => {
  event.preventDefault();
  const asked = ui.draft.value.trim();
  if (!asked) return;
  setDraft("", ui.checking.checked);
  submit(asked, ui.checking.checked);
};

ui.draft.onkeydown = (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    ui.composer.requestSubmit();
  }
};

ui.draft.oninput = () => storage.save("draft", [ui.draft.value, ui.checking.checked]);
ui.checking.onchange = () => setDraft(ui.draft.value, ui.checking.checked);

ui.afresh.onclick = () => {
  [turns, files] = [[], []];
  for (const control of unfinished) control.abort();
  ui.turns.replaceChildren();
  ui.spoken.textContent = "";
  notify("");
  storage.save("turns", turns);
  setDraft("", false);
  filesChanged();
  ui.draft.focus();
  scrollTo(0, 0);
};

ui.attach.onclick = () => ui.picker.click();
ui.picker.onchange = () => {
  addFiles([...ui.picker.files]);
  ui.picker.value = "";
};

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", kind === "dragover");
    if (kind === "drop") addFiles([...event.dataTransfer.files]);
  });
}

new ResizeObserver(([{ target }]) => {
  document.documentElement.style.setProperty("--footer", `${target.offsetHeight}px`);
}).observe(document.querySelector("footer"));

for (const turn of turns) new TurnView(turn).showEnd();
setDraft(...storage.load("draft", ["", false]));
showFrame();
welcome();
