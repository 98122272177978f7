// Raw text to entities, with a folder from `chaintag export`:  node tag-text.mjs shipped/ "Ada lives in Paris."
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { makeTokenizer } from "./tokenizer.mjs";

process.env.ORT_DISABLE_TELEMETRY ??= "1"; // read as the library loads
const { InferenceSession, Tensor } = await import("onnxruntime-node");

const ints = (values) => new Tensor("int32", values), lengths = (lists) => ints(lists.map((each) => each.length));

export async function loadTagger(folder) {
  const json = async (name) => JSON.parse(await readFile(join(folder, name), "utf8"));
  const tokenize = makeTokenizer(await json("tokenizer_rules.json")), { has_entities } = await json("model.json");
  // The graph's operations are too small to share out, and idle threads would spin.
  const session = await InferenceSession.create(join(folder, "model.onnx"), { intraOpNumThreads: 1 });

  /** The entities of one document, or each token with its plain tag. Offsets are for `text.slice`. */
  async function tagText(text) {
    const sentences = tokenize(text), tokens = sentences.flat(), found = [];
    if (!tokens.length) return found;
    const points = tokens.map((token) => Array.from(token.text, (each) => each.codePointAt(0)));
    const confidence = has_entities ? "entity_confidence" : "confidence";
    const outputs = await session.run({
      code_points: ints(points.flat()), token_lengths: lengths(points), sentence_lengths: lengths(sentences),
      document_lengths: lengths([sentences]), with_confidence: ints([1]),
    }, ["tags", confidence]);
    outputs.tags.data.forEach((tag, at) => {
      const { start, end } = tokens[at], label = has_entities ? tag.slice(2) : tag;
      if (has_entities && tag.startsWith("I-")) found.at(-1).end = end;
      else if (label) found.push({ label, start, end, confidence: outputs[confidence].data[at] });
    });
    return found.map((entity) => ({ text: text.slice(entity.start, entity.end), ...entity }));
  }

  return { tagText };
}

if (import.meta.main) {
  const { tagText } = await loadTagger(process.argv[2]);
  console.log(JSON.stringify(await tagText(process.argv[3])));
}
