// Text from the user and from the model reaches the page only as text nodes, never as HTML.
"use strict";

const byId = (id) => document.getElementById(id);
const SLOW_MILLISECONDS = 5000;
const STORAGE_KEY = `chaintag ${location.pathname}`;
const box = byId("text");
const examples = [...byId("examples").children];
let model = null; // the one that gave the result on the page
let taggedText = null;
let pending = null; // the request that owns the page
let setAside = []; // the user's own texts that an example has replaced, the latest last

async function ask(path, signal, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { signal, cache: "no-store", ...(body && post) }).catch(() => {
    throw new Error("The server does not answer. Is chaintag serve still running?");
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server answered ${response.status} ${response.statusText}.`);
}

function showModel({ tagger, labels, has_entities: hasEntities }) {
  const types = hasEntities ? labels.filter((tag) => tag !== "O").map((tag) => tag.slice(2)) : labels;
  model = { hasEntities, types: [...new Set(types)] };
  byId("model").textContent = `${tagger} · ${count(model.types.length, hasEntities ? "entity type" : "tag")}`;
}

function count(number, one, many = `${one}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

function percent(probability) {
  return probability >= 0.995 ? ">99%" : `${Math.round(probability * 100)}%`;
}

function element(name, className, ...children) {
  const node = Object.assign(document.createElement(name), { className });
  node.append(...children);
  return node;
}

// With a direction of its own, a label has no say in that of the text around it.
function leftToRight(node) {
  return Object.assign(node, { dir: "ltr" });
}

function fill(parent, children) {
  parent.replaceChildren();
  children.forEach((child) => parent.append(child)); // too many to spread into one call
  return parent;
}

function coloured(node, type) {
  // Steps of the golden angle keep any number of hues apart.
  node.style.setProperty("--hue", (140 + 137.5 * model.types.indexOf(type)) % 360);
  return node;
}

function highlighted(text, entities) {
  const characters = Array.from(text); // offsets count code points, and JavaScript strings do not
  const pieces = [];
  let position = 0;
  for (const entity of entities) {
    const badge = element("small", "", element("b", "", entity.label), ` ${percent(entity.confidence)}`);
    const mark = element("mark", "", element("span", "", entity.text), leftToRight(badge));
    if (/\p{L}/u.test(entity.text)) mark.dir = "auto";
    pieces.push(characters.slice(position, entity.start).join(""), coloured(mark, entity.label));
    position = entity.end;
  }
  pieces.push(characters.slice(position).join(""));
  return pieces;
}

function tokenRow({ tokens, tags, confidence }) {
  const cells = tokens.map((token, index) => {
    const tag = tags[index];
    const cell = element(
      "span",
      model.hasEntities && tag === "O" ? "token outside" : "token",
      element("span", "word", token),
      leftToRight(element("span", "tag", tag)),
      leftToRight(element("small", "", percent(confidence[index]))),
    );
    return coloured(cell, model.hasEntities ? tag.slice(2) : tag);
  });
  return Object.assign(fill(element("div", "sentence"), cells), { dir: "auto" });
}

function show(text, sentences, milliseconds) {
  const entities = sentences.flatMap((sentence) => sentence.entities);
  const tokens = count(sentences.flatMap((sentence) => sentence.tokens).length, "token");
  const found = model.hasEntities ? `${count(entities.length, "entity", "entities")} in ${tokens}` : tokens;
  byId("summary").textContent = `${found} · ${Math.round(milliseconds)} ms`;
  fill(byId("tagged"), model.hasEntities ? highlighted(text, entities) : []);
  fill(byId("tokens"), sentences.map(tokenRow));
  byId("details").open ||= !model.hasEntities;
  taggedText = text;
}

// Says whether the result on the page is that of the text in the box.
function showStatus() {
  const edited = !byId("result").hidden && box.value !== taggedText;
  const working = pending?.isSlow ? "Still waiting for the server…" : "Tagging…";
  byId("status").textContent = pending ? working : edited ? "Edited: tag it again." : "";
  byId("status").classList.toggle("working", Boolean(pending));
  byId("result").classList.toggle("outdated", Boolean(pending) || edited);
  byId("result").setAttribute("aria-busy", Boolean(pending));
}

function showProblem(message) {
  Object.assign(byId("error"), { textContent: message, hidden: !message });
  if (message) byId("error").scrollIntoView({ block: "nearest" }); // on a phone, a long text pushes it off the screen
}

async function tag() {
  const text = box.value;
  pending?.abort();
  const request = (pending = new AbortController());
  setTimeout(() => {
    request.isSlow = true;
    if (request === pending) showStatus();
  }, SLOW_MILLISECONDS);
  showProblem("");
  showStatus();
  let problem = "";
  try {
    if (!text.trim()) throw new Error("There is no text to tag. Type some, or pick an example.");
    // Asked each time, since the server may have been started again with another model.
    const summary = await ask("model", request.signal);
    const start = performance.now();
    const { sentences } = await ask("tag", request.signal, { text });
    if (request !== pending) return;
    showModel(summary);
    show(text, sentences, performance.now() - start);
  } catch (error) {
    if (request !== pending) return;
    problem = error.message;
  }
  pending = null;
  byId("result").hidden = Boolean(problem);
  showProblem(problem);
  showStatus();
}

function isOwn(text) {
  return text.trim() && examples.every((example) => example.textContent !== text);
}

// The tab keeps the texts until it is closed. Where the browser forbids that, the page works without.
function remember() {
  setAside = [...new Set(setAside)].filter((text) => text !== box.value);
  byId("restore").hidden = !setAside.length;
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ text: box.value, setAside }));
  } catch {}
}

function recall() {
  try {
    ({ text: box.value, setAside } = JSON.parse(sessionStorage.getItem(STORAGE_KEY)));
  } catch {}
  box.value ||= examples.at(-1).textContent;
}

function replaceText(text) {
  box.value = text;
  remember();
  tag();
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  tag();
});
box.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) tag();
});
box.addEventListener("input", () => {
  remember();
  showStatus();
});
for (const example of examples) {
  example.addEventListener("click", () => {
    if (isOwn(box.value)) setAside.push(box.value);
    replaceText(example.textContent);
  });
}
byId("restore").addEventListener("click", () => {
  if (isOwn(box.value)) setAside.unshift(box.value);
  replaceText(setAside.pop());
  box.focus();
});
recall();
addEventListener("pageshow", () => replaceText(box.value)); // also on Back, to a page that the browser kept
