import { readFileSync } from "node:fs";
import { InferenceSession, Tensor } from "onnxruntime-node";

const session = await InferenceSession.create(readFileSync(process.argv[2]));
const sentences = [["Zoë", "Müller", "lives", "in", "New", "York", "."], ["She", "left", "Paris", "😀"]];
const tokens = sentences.flat(), points = tokens.map((token) => [...token].map((each) => each.codePointAt(0)));
const ints = (values) => new Tensor("int32", values), lengths = (lists) => ints(lists.map((each) => each.length));
const { tags, confidence } = await session.run({ code_points: ints(points.flat()), token_lengths: lengths(points),
  sentence_lengths: lengths(sentences), document_lengths: lengths([sentences]), with_confidence: ints([1]) });
tokens.forEach((token, index) => console.log([token, tags.data[index], confidence.data[index]].join("\t")));
