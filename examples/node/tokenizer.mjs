// Applies tokenizer_rules.json, which `chaintag export` writes, in the steps of Python's tokenizer.
import { makeNormalizer } from "./normalizer.mjs";

const OPERATORS = {
  "+": (a, b) => a + b, "*": (a, b) => a * b, "&": (a, b) => a && b, "|": (a, b) => a || b,
  ">=": (a, b) => a >= b, "<=": (a, b) => a <= b, where: (condition, a, b) => (condition ? a : b),
};
const evaluate = (tree, values) =>
  Array.isArray(tree) ? OPERATORS[tree[0]](...tree.slice(1).map((each) => evaluate(each, values))) : values[tree] ?? tree;
const anywhere = (pattern) => new RegExp(pattern, "gu"), whole = (pattern) => new RegExp(`^(?:${pattern})$`, "u");

/** A function from a text to its sentences: lists of `{ text, start, end }`, with offsets for `slice`. */
export function makeTokenizer(rules) {
  if (rules.version !== 1) throw new Error("These rules are of another chaintag. Take its example, or export again.");
  const { markup, named: is } = rules, normalize = makeNormalizer(rules), continuations = new Set(rules.continuations);
  const [runs, piece, lineBreak] = [rules.run, rules.piece, rules.line_break].map(anywhere);
  const rewrites = rules.rewrites.map(([pattern, replacement]) => [anywhere(pattern), replacement]);
  const kinds = rules.kinds.map(([kind, pattern]) => [kind, whole(pattern)]), order = kinds.map(([kind]) => kind);
  const stops = rules.stops_by_context.map((pattern) => new RegExp(pattern, "gud"));
  const unspaced = rules.needs_dictionary && new RegExp(`^${rules.needs_dictionary}`, "u");
  const dictionary = new Intl.Segmenter("en", { granularity: "word" }), part = anywhere(`[^]{1,${rules.longest_token}}`);
  const emphasis = markup && whole(markup.emphasis);
  const blankings = !markup ? [] : [
    [anywhere(markup.quoted_line), (marks) => marks.replaceAll(">", " ")],
    [anywhere(markup.block_tag), (tag) => "\f\f".padEnd(tag.length)],
    [anywhere(markup.inline_tag), (tag) => " ".repeat(tag.length)],
  ];

  function piecesOf(run) {
    const spaced = rewrites.reduce((text, rewrite) => text.replace(...rewrite), ` ${run.match(piece).join("  ")} `);
    const words = (text) => (unspaced?.test(text) ? Array.from(dictionary.segment(text), (each) => each.segment) : text);
    return spaced.match(/[^ ]+/g).flatMap(words).flatMap((text) => text.match(part));
  }

  /** Each with its kind, and the number of line breaks before it. */
  function tokensOf(text) {
    const tokens = [], known = new Map(), withKind = (text) => ({ text, kind: kinds.find(([, form]) => form.test(text))[0] });
    let end = 0, line = 0;
    for (const { 0: run, index } of text.matchAll(runs)) {
      line += text.slice(end, index).match(lineBreak)?.length ?? 0;
      end = index;
      const pieces = known.getOrInsertComputed(run, () => piecesOf(run).map(withKind));
      for (const { text, kind } of pieces) {
        const start = end;
        end += text.length;
        if (pieces.length === 1 || !emphasis?.test(text)) tokens.push({ text, kind, start, end, line });
      }
    }
    return tokens;
  }

  /** A full stop between a capitalised word and a continuation joins the word. */
  function keepStopsInNames(tokens) {
    return tokens.filter((stop, at) => {
      const word = tokens[at - 1], next = tokens[at + 1];
      const joins = stop.text === "." && word?.kind === is.CAPITAL && word.end === stop.start
        && continuations.has(next?.text) && next.line === stop.line;
      if (joins) Object.assign(word, { text: `${word.text}.`, end: stop.end, kind: is.ABBREVIATION });
      return !joins;
    });
  }

  function markStops(text, tokens) {
    for (const pattern of stops) {
      let at = 0;
      for (const { indices: [, [start, end]] } of text.matchAll(pattern)) {
        for (; tokens[at]?.start < end; at++) if (tokens[at].start >= start) tokens[at].kind = is.STOP;
      }
    }
  }

  /** The gap before each token that starts a line, or follows the number of an item in a list. */
  function markGaps(text, tokens) {
    const width = (line) => [...text.slice(line[0].start, line.at(-1).end)].length;
    [...Map.groupBy(tokens, (token) => token.line).values()].forEach((line, at, lines) => {
      const [first, mark, third] = line, above = lines[at - 1];
      const isItem = third && first.kind === is.SMALL_NUMBER && [is.STOP, is.CLOSER].includes(mark.kind) && first.end === mark.start;
      if (isItem) third.gap = is.TOUCHING;
      const isApart = isItem || above?.[0].line !== first.line - 1 || above[0].kind === is.HEADING || !rules.joins_lines;
      first.gap = isApart ? is.PARAGRAPH : evaluate(rules.line_gap, {
        width: width(above),
        prose_words: above.filter((token) => is.PROSE.includes(token.kind)).length,
        starts_lower: is.LOWER_CASE.includes(above[0].kind),
        next_word: width([first]),
        next_width: width(line),
      });
    });
  }

  function startsSentence(tokens, at) {
    const place = (index) => order.indexOf(tokens[index]?.kind ?? is.OTHER), count = order.length;
    const touches = (index) => index > 0 && tokens[index].start === tokens[index - 1].end;
    const ending = rules.ending[((place(at - 3) * count + place(at - 2)) * count + place(at - 1)) * 2 + touches(at - 1)];
    const gap = tokens[at].gap ?? (touches(at) ? is.TOUCHING : is.SPACE);
    return rules.starts_sentence[(ending * rules.gaps + gap) * count + place(at)] === "1";
  }

  return (original) => {
    const view = normalize(original.toWellFormed()), sentences = [];
    const text = blankings.reduce((text, blanking) => text.replace(...blanking), view.text);
    const tokens = keepStopsInNames(tokensOf(text));
    markStops(text, tokens);
    markGaps(text, tokens);
    tokens.forEach((token, at) => {
      if (startsSentence(tokens, at) || sentences.at(-1).length === rules.longest_sentence) sentences.push([]);
      sentences.at(-1).push({ text: token.text, start: view.starts[token.start], end: view.ends[token.end - 1] });
    });
    return sentences;
  };
}
