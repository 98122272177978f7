// Text from the user and from the model reaches the page only as text nodes, never as HTML.
"use strict";

const byId = (id) => document.getElementById(id);
let model = null;
let latestRequest = 0;

async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body ? post : {}).catch(() => {
    throw new Error("The server does not answer. Is chaintag serve still running?");
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server answered ${response.status} ${response.statusText}.`);
}

async function loadModel() {
  const { tagger, labels, has_entities: hasEntities } = await ask("model");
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
    badge.dir = "ltr";
    pieces.push(characters.slice(position, entity.start).join(""));
    pieces.push(coloured(element("mark", "", element("span", "", entity.text), badge), entity.label));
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
      element("span", "tag", tag),
      element("small", "", percent(confidence[index])),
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
}

async function tag() {
  const text = byId("text").value;
  const request = ++latestRequest;
  let problem = "";
  byId("result").setAttribute("aria-busy", true);
  try {
    if (!model) await loadModel();
    const start = performance.now();
    const { sentences } = await ask("tag", { text });
    if (request === latestRequest) show(text, sentences, performance.now() - start);
  } catch (error) {
    problem = error.message;
  }
  if (request !== latestRequest) return; // a newer request owns the page
  Object.assign(byId("error"), { textContent: problem, hidden: !problem });
  byId("result").hidden = Boolean(problem) || !text.trim();
  byId("result").setAttribute("aria-busy", false);
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  tag();
});
byId("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) tag();
});
for (const example of byId("examples").children) {
  example.addEventListener("click", () => {
    byId("text").value = example.textContent;
    tag();
  });
}
byId("text").value ||= byId("examples").lastElementChild.textContent;
tag();
