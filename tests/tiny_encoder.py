"""Tiny transformers with random weights, of two families, made offline."""

import string

SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
POSITIONS = 40  # few, so that ordinary documents need several passages


def tiny_encoder(folder, family="bert", labels=None, seed=0):
    """Saves one in `folder`. Its subwords are single characters. With `labels`, it is a token classifier."""
    import torch
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    if family == "bert":
        characters = string.ascii_letters + string.digits + string.punctuation
        subwords = [
            "[PAD]",
            "[UNK]",
            "[CLS]",
            "[SEP]",
            "[MASK]",
            *characters,
            *(f"##{c}" for c in characters),
        ]
        tokenizer = transformers.BertTokenizer(vocab=_numbered(subwords), do_lower_case=False)
    else:
        subwords = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
        tokenizer = transformers.RobertaTokenizer(vocab=_numbered(subwords), merges=[])
    head = {"id2label": dict(enumerate(labels)), "label2id": _numbered(labels)} if labels else {}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(subwords),
        max_position_embeddings=POSITIONS,
        initializer_range=0.5,
        **SIZES,
        **head,
    )
    torch.manual_seed(seed)
    kind = transformers.AutoModelForTokenClassification if labels else transformers.AutoModel
    kind.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def _numbered(items):
    return {item: number for number, item in enumerate(items)}
