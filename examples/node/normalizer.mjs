// The normalized view of a text: HTML entities and escapes decoded, broken words joined, and so on.

const decoders = {
  html(written, entities) {
    const entity = written.replace(/^&amp;(?=.)/, "&");
    if (entity[1] !== "#") return entities[entity] ?? written;
    const code = Number(`0${entity.slice(2, -1)}`);
    return entities[`&#${code};`] ?? (code > 0x10ffff ? "\ufffd" : String.fromCodePoint(code).toWellFormed());
  },
  json: (written) => JSON.parse(`"${written.replaceAll("\\\\", "\\")}"`).toWellFormed(),
  "utf-8"(written) {
    try {
      return decodeURIComponent(written.replace(/\\x|=/g, "%"));
    } catch {
      return written;
    }
  },
  nfkc: (written) => written.normalize("NFKC"),
};

/** A function from a text to its view: `text`, and the `starts` and `ends` of each unit in the original. */
export function makeNormalizer({ normalizing, html_entities }) {
  const rules = normalizing.map(([pattern, replacements]) => [new RegExp(pattern, "gud"), replacements]);

  function applied(view, [pattern, replacements]) {
    const next = { text: "", starts: [], ends: [] };
    let done = 0, isChanged = false;
    const add = (start, end) => { next.starts.push(start); next.ends.push(end); };
    const keepOffsets = (end) => { for (; done < end; done++) add(view.starts[done], view.ends[done]); };
    for (const match of view.text.matchAll(pattern)) {
      replacements.forEach((replacement, index) => {
        const [start, end] = match.indices[index + 1] ?? [-1], written = match[index + 1];
        if (start < done) return;
        const text = replacement.decoder ? decoders[replacement.decoder](written, html_entities) : replacement;
        if (text === written) return;
        next.text += view.text.slice(done, start) + text;
        keepOffsets(text.length === written.length ? end : start);
        // Otherwise each new unit stands for all of the old ones.
        while (next.starts.length < next.text.length) add(view.starts[start], view.ends[end - 1]);
        [done, isChanged] = [end, true];
      });
    }
    if (!isChanged) return view;
    next.text += view.text.slice(done);
    keepOffsets(view.text.length);
    return next;
  }

  return (text) => {
    const starts = new Uint32Array(text.length).map((_, index) => index);
    return rules.reduce(applied, { text, starts, ends: starts.map((start) => start + 1) });
  };
}
