// The errors are data, and only those on show become elements. Their text is set as text, never as HTML.
const CONTEXT_TOKENS = 10;
// A space counts only between two words. Elsewhere it may be the tokenizer's, as in "Saturday 's".
const WORD = /[\p{L}\p{M}\p{N}]/u.source;
const UNSPACED = /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u.source;
const NEEDLESS_SPACE = new RegExp(`(?<!${WORD}) | (?!${WORD})|(?<=${UNSPACED}) | (?=${UNSPACED}|n't)`, "gu");

const byId = (id) => document.getElementById(id);
const form = byId("filter");
const data = JSON.parse(byId("error-data").textContent);
const sentences = data.sentences.map(([tokens, unspaced, gold, predicted, file]) => {
  return { tokens, unspaced, gold, predicted, file: data.files[file] };
});
const errors = data.errors.map(([kind, sentence, place, note, gold, predicted], index) => {
  return { kind, sentence: sentences[sentence], place, note, gold, predicted, rank: index + 1 };
});
let matches = [];
let sought = "";

const thousands = (number) => number.toLocaleString("en");
const overlap = (one, other) => one[0] < other[1] && other[0] < one[1]; // spans are [start, end, label]

const gapBefore = ({ unspaced }, at) => (unspaced.includes(at) ? "" : " ");

// The tokens from `start` up to `end`, spaced as in the user's file.
function written(sentence, start = 0, end = Infinity) {
  return sentence.tokens.slice(start, end).map((token, at) => (at ? gapBefore(sentence, start + at) : "") + token).join("");
}

function folded(text) {
  const plain = text.normalize("NFKC").toLowerCase().replace(/ς/g, "σ").replace(/[‘’ʼ]/g, "'");
  return plain.replace(/[“”]|``|''/g, '"').replace(/\s+/g, " ").replace(NEEDLESS_SPACE, "");
}

function element(name, className, ...children) {
  const node = Object.assign(document.createElement(name), { className });
  children.forEach((child) => node.append(child));
  return node;
}

function marked(sentence, [start, end, label], className) {
  const text = written(sentence, start, end);
  const mark = element("mark", className, text, Object.assign(element("small", "", label), { dir: "ltr" }));
  if (/\p{L}/u.test(text)) mark.dir = "auto";
  return mark;
}

// One side of an error, from token `first` to `last`, with that side's other entities as context.
function side(error, name, [first, last]) {
  const { sentence } = error;
  const { tokens, gold, predicted } = sentence;
  const opposite = new Set((name === "gold" ? predicted : gold).map(String));
  const own = [...error.gold, ...error.predicted];
  const context = sentence[name]
    .filter((span) => overlap(span, [first, last]) && !own.some((each) => overlap(each, span)))
    .map((span) => [span, opposite.has(String(span)) ? "right" : "other"]);
  const spans = [...error[name].map((span) => [span, "error"]), ...context].sort(([a], [b]) => a[0] - b[0]);
  const line = Object.assign(element("span", ""), { dir: "auto" });
  const add = (piece, next) => piece && line.append(piece, gapBefore(sentence, next));
  const more = () => Object.assign(element("button", "whole", "…"), { title: "Show the whole sentence" });
  let done = first;
  add(first > 0 && more());
  for (const [span, className] of spans) {
    add(written(sentence, done, span[0]), span[0]);
    add(marked(sentence, span, className), span[1]);
    done = span[1];
  }
  add(written(sentence, done, last));
  add(Math.max(done, last) < tokens.length && more());
  return element("p", name, element("span", "side", data.sides[name === "gold" ? 0 : 1]), line);
}

// The tokens near the error; or all, if the words sought lie farther off.
function excerpt({ sentence, gold, predicted }) {
  const edges = [gold[0], gold.at(-1), predicted[0], predicted.at(-1)].flatMap((span) => span?.slice(0, 2) ?? []);
  const near = [Math.max(Math.min(...edges) - CONTEXT_TOKENS, 0), Math.max(...edges) + CONTEXT_TOKENS];
  return folded(written(sentence, ...near)).includes(sought) ? near : [0, sentence.tokens.length];
}

function item(error, range = excerpt(error)) {
  const { file, tokens } = error.sentence;
  const place = element("span", "place");
  if (file) place.append(element("bdi", "", file), ", ");
  place.append(element("bdi", "", error.place));
  const title = element("b", "", data.ranked ? `${thousands(error.rank)}. ` : "", error.kind);
  const note = element("p", "note", title, " · ", place, " · ", error.note);
  const node = element("li", "", note, side(error, "gold", range), side(error, "predicted", range));
  for (const button of node.querySelectorAll(".whole")) {
    button.addEventListener("click", () => node.replaceWith(item(error, [0, tokens.length])));
  }
  return node;
}

function showUpTo(limit) {
  const list = byId("error-list");
  for (const error of matches.slice(list.childElementCount, limit)) list.append(item(error));
  byId("shown").value = matches.length
    ? `Showing ${thousands(list.childElementCount)} of ${thousands(matches.length)}.`
    : `No ${data.noun} to show.`;
  byId("more").hidden = matches.length <= limit;
}

function update() {
  const { kind, label, words } = Object.fromEntries(new FormData(form));
  sought = folded(words);
  const holds = (sentence) => (sentence.folded ??= folded(written(sentence))).includes(sought);
  const found = new Set(sought ? sentences.filter(holds) : sentences);
  const hasLabel = (spans) => spans.some((span) => span[2] === label);
  const ofAnyKind = errors.filter(
    (error) => found.has(error.sentence) && (!label || hasLabel(error.gold) || hasLabel(error.predicted)),
  );
  const ofKind = (wanted) => ofAnyKind.filter((error) => !wanted || error.kind === wanted);
  for (const button of form.elements.kind) {
    button.nextElementSibling.textContent = thousands(ofKind(button.value).length);
  }
  matches = ofKind(kind);
  byId("error-list").replaceChildren();
  showUpTo(data.page);
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", update);
byId("more").addEventListener("click", () => showUpTo(2 * byId("error-list").childElementCount));
update();
