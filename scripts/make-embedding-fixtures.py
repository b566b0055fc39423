"""Writes app/testing/fixtures/embedders: small random models, and the vectors that transformers gives.

    python scripts/make-embedding-fixtures.py

Needs torch and transformers, and the Hub for the one real model.
"""

import json
import shutil
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

FIXTURES = Path(__file__).parent.parent / "app/testing/fixtures/embedders"
REAL_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
TEXTS = ["a", "What is the deductible?", "Die Selbstbeteiligung: 25.000 $. 免赔额"]
# Of each vector, the first this many values are kept.
KEPT_VALUES = 16
SIZES = {
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
    "max_position_embeddings": 66,
    "initializer_range": 0.3,
}


def byte_tokenizer():
    names = ["<s>", "<pad>", "</s>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({name: index for index, name in enumerate(names)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    tokenizer.add_special_tokens(names[:3])
    return tokenizer


@torch.no_grad()
def vectors(model, tokenizer, pooling):
    for text in TEXTS:
        states = model.float().eval()(torch.tensor([tokenizer.encode(text).ids]))[0][0]
        pooled = states[0] if pooling == "cls_token" else states.mean(0)
        yield [round(value, 6) for value in (pooled / pooled.norm())[:KEPT_VALUES].tolist()]


def write_model(name, pooling, dtype):
    folder = FIXTURES / name
    tokenizer = byte_tokenizer()
    config = transformers.AutoConfig.for_model(name, vocab_size=tokenizer.get_vocab_size(), **SIZES)
    model = transformers.AutoModel.from_config(config, add_pooling_layer=False)
    # Biases start at 0 and norms at 1, which would hide one that is left out.
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    model.to(dtype).save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    modules = [("", "Transformer"), ("1_Pooling", "Pooling")]
    listed = [{"path": path, "type": f"sentence_transformers.models.{kind}"} for path, kind in modules]
    (folder / "modules.json").write_text(json.dumps(listed))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({f"pooling_mode_{pooling}": True}))
    return list(vectors(model, tokenizer, pooling))


def main():
    torch.manual_seed(0)
    shutil.rmtree(FIXTURES, ignore_errors=True)
    real = transformers.AutoModel.from_pretrained(REAL_MODEL)
    expected = {
        "bert": write_model("bert", "mean_tokens", torch.float32),
        "roberta": write_model("roberta", "mean_tokens", torch.float16),
        "xlm-roberta": write_model("xlm-roberta", "cls_token", torch.bfloat16),
        REAL_MODEL: list(vectors(real, Tokenizer.from_pretrained(REAL_MODEL), "cls_token")),
    }
    (FIXTURES / "expected.json").write_text(json.dumps({"texts": TEXTS, "vectors": expected}))


main()
