"use strict";

const log = document.querySelector("main");
const form = document.querySelector("form");
const [keyField, questionField, askButton] = form.elements;
const conversation = [];

function append(tag, className, text) {
  const element = Object.assign(document.createElement(tag), { className, textContent: text, dir: "auto" });
  log.append(element);
  return element;
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const blocks = (unfinished + part.value).split("\n\n");
    unfinished = blocks.pop();
    yield* blocks.map((block) => JSON.parse(block.slice("data: ".length)));
  }
}

async function answer(messages, showProgress) {
  const response = await fetch("chat", {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${keyField.value}` },
    body: JSON.stringify({ messages }),
  });
  keyField.hidden = response.status !== 401;
  if (response.status === 401) throw new Error("This server needs its key. Enter it below, and ask again.");
  if (!response.ok) throw new Error((await response.json()).error.message);
  for await (const event of events(response)) {
    if (event.error) throw new Error(event.error.message);
    if (event.html) return event;
    showProgress(event.progress);
  }
  throw new Error("The connection was lost. Ask again.");
}

form.addEventListener("submit", async (submission) => {
  submission.preventDefault();
  const question = { role: "user", content: questionField.value.trim() };
  if (!question.content || askButton.disabled) return;
  askButton.disabled = true;
  questionField.value = "";
  const heading = append("h2", "question", question.content);
  const status = append("p", "progress", "Looking for sources…");
  heading.scrollIntoView();
  try {
    const reply = await answer([...conversation, question], (step) => (status.textContent = `${step}…`));
    conversation.push(question, { role: "assistant", content: reply.text });
    status.outerHTML = reply.html; // The server's renderer has escaped every text in it.
  } catch (failure) {
    const text = failure instanceof TypeError ? "The server can't be reached. Is it still running?" : failure.message;
    Object.assign(status, { className: "error", textContent: text });
    questionField.value ||= question.content;
  }
  askButton.disabled = false;
  heading.scrollIntoView();
  (keyField.hidden ? questionField : keyField).focus({ preventScroll: true });
});

questionField.addEventListener("keydown", (key) => {
  if (key.key === "Enter" && !key.shiftKey && !key.isComposing) {
    key.preventDefault();
    form.requestSubmit();
  }
});
