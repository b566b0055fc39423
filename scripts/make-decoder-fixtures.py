"""Writes app/testing/fixtures/decoders: small random models, and what transformers makes of them.

    python scripts/make-decoder-fixtures.py

Needs torch and transformers, and the Hub for the one real model.
"""

import json
import shutil
from pathlib import Path

import torch
import transformers
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, processors, trainers

FIXTURES = Path(__file__).parent.parent / "app/testing/fixtures/decoders"
REAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
VOCABULARY = 331
PROMPT_TOKENS = 150
GREEDY_TOKENS = 16
# Of each row of logits, this many evenly spaced ones are kept.
KEPT_LOGITS = 8

CORPUS = ["the weather in the north is colder than the weather in the south, then and there"]
TEXT = "Hello there,\n  the 2 cafés 🙂"
WEATHER = {"name": "weather", "parameters": {"type": "object", "properties": {"city": {}}}}
CALL = {"type": "function", "function": {"name": "weather", "arguments": {"city": "Oslo"}}}
QUESTION = {"messages": [{"role": "user", "content": "What is the capital of France?"}]}
HISTORY = {
    "messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": TEXT},
        {"role": "assistant", "content": "Hello.", "reasoning_content": "A greeting."},
        {"role": "user", "content": "And then?"},
    ],
    "options": {"thinking": False},
}
TOOL_USE = {
    "messages": [
        {"role": "user", "content": "Weather in Oslo?"},
        {"role": "assistant", "content": "", "tool_calls": [CALL]},
        {"role": "tool", "content": "cold"},
    ],
    "options": {"tools": [{"type": "function", "function": WEATHER}]},
}

# Like Qwen3's, it forgets past reasoning and turns thinking off with an empty pair of tags.
REASONING_TEMPLATE = """\
{%- if tools %}{{ '<|im_start|>system\\n' + (tools | tojson) + '<|im_end|>\\n' }}{% endif %}
{%- for message in messages %}
  {{- '<|im_start|>' + message.role + '\\n' + message.content }}
  {%- for call in message.tool_calls or [] %}
    {{- '<tool_call>\\n' + (call.function | tojson) + '\\n</tool_call>' }}
  {%- endfor %}
  {{- '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}
  {{- '<|im_start|>assistant\\n' }}
  {%- if not enable_thinking %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}
{%- endif %}"""

PLAIN_TEMPLATE = """\
{{- bos_token }}
{%- for message in messages %}
  {{- message.role + ': ' + message.content | trim + eos_token }}
{%- endfor %}
{%- if add_generation_prompt %}{{ 'assistant: ' }}{% endif %}"""


def byte_level_tokenizer():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=280, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(CORPUS, trainer)
    tokenizer.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    tags = ["<think>", "</think>", "<tool_call>", "</tool_call>"]
    tokenizer.add_tokens([AddedToken(tag, normalized=False) for tag in tags])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="<|im_end|>", chat_template=REASONING_TEMPLATE
    )


def sentence_piece_tokenizer():
    pieces = ["<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *"▁the", "th", "the"]
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.BPE(vocabulary, [("t", "h"), ("th", "e")], byte_fallback=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    tokenizer.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback()])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>", chat_template=PLAIN_TEMPLATE
    )


def sizes(hidden, heads, kv_heads, inner, layers=2):
    return {
        "hidden_size": hidden,
        "num_attention_heads": heads,
        "num_key_value_heads": kv_heads,
        "intermediate_size": inner,
        "num_hidden_layers": layers,
    }


LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}

YARN_ROPE = {
    "rope_type": "yarn",
    "rope_theta": 500.0,
    "factor": 4.0,
    "original_max_position_embeddings": 256,
}

# Name, model type, stored type, config. Few widths are multiples of a vector's.
MODELS = [
    ("llama", "llama", torch.float32, sizes(30, 3, 3, 45)),
    (
        "llama3",
        "llama",
        torch.bfloat16,
        {**sizes(64, 4, 1, 72), "rope_parameters": LLAMA3_ROPE, "tie_word_embeddings": True},
    ),
    ("qwen3", "qwen3", torch.float16, {**sizes(37, 6, 2, 51), "head_dim": 14}),
    (
        "qwen3-moe",
        "qwen3_moe",
        torch.bfloat16,
        {
            **sizes(40, 2, 1, 33, layers=3),
            "head_dim": 24,
            "num_experts": 7,
            "num_experts_per_tok": 3,
            "moe_intermediate_size": 19,
            "mlp_only_layers": [1],
            "norm_topk_prob": True,
        },
    ),
    (
        "qwen3-moe-unnormalized",
        "qwen3_moe",
        torch.float32,
        {
            **sizes(21, 2, 2, 17),
            "head_dim": 6,
            "num_experts": 4,
            "num_experts_per_tok": 2,
            "moe_intermediate_size": 9,
            "decoder_sparse_step": 2,
        },
    ),
    (
        "qwen3-moe-yarn",
        "qwen3_moe",
        torch.float16,
        {
            **sizes(24, 2, 1, 17),
            "head_dim": 24,
            "num_experts": 4,
            "num_experts_per_tok": 2,
            "moe_intermediate_size": 9,
            "rope_parameters": YARN_ROPE,
        },
    ),
    (
        "granite-moe",
        "granitemoe",
        torch.float16,
        {
            **sizes(44, 2, 1, 13),
            "num_local_experts": 5,
            "num_experts_per_tok": 2,
            "embedding_multiplier": 3.0,
            "attention_multiplier": 0.125,
            "residual_multiplier": 0.7,
            "logits_scaling": 0.5,
            "tie_word_embeddings": True,
        },
    ),
]


def write_random_model(folder, model_type, dtype, fields, tokenizer):
    config = transformers.AutoConfig.for_model(
        model_type,
        vocab_size=VOCABULARY,
        max_position_embeddings=4096,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        **fields,
    )
    model = transformers.AutoModelForCausalLM.from_config(config)
    torch.manual_seed(0)
    # The default initialisation is too small for a mistake in attention or routing to show.
    for weights in model.parameters():
        if weights.dim() == 1:
            weights.normal_(1, 0.3)
        else:
            weights.normal_(0, 1.5 / weights.shape[-1] ** 0.5)
    shutil.rmtree(folder, ignore_errors=True)
    model.to(dtype).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def chat_ids(tokenizer, chat):
    options = chat.get("options", {})
    return tokenizer.apply_chat_template(
        chat["messages"],
        tools=options.get("tools"),
        enable_thinking=options.get("thinking", True),
        add_generation_prompt=True,
        return_dict=False,
    )


def expected_values(source, tokenizer, chats, prompt):
    model = transformers.AutoModelForCausalLM.from_pretrained(
        source, dtype=torch.float32, attn_implementation="eager", experts_implementation="eager"
    )
    ids = torch.tensor([prompt])
    logits = model(ids).logits[0]
    columns = torch.linspace(0, logits.shape[1] - 1, KEPT_LOGITS).long()
    greedy = model.generate(ids, do_sample=False, max_new_tokens=GREEDY_TOKENS)[0, len(prompt) :]
    return {
        "text": {"text": TEXT, "ids": tokenizer.encode(TEXT)},
        "chats": [{**chat, "ids": chat_ids(tokenizer, chat)} for chat in chats],
        "prompt": prompt,
        "columns": columns.tolist(),
        "logits": logits[:, columns].double().round(decimals=5).tolist(),
        "largest": logits.amax(dim=1).double().round(decimals=5).tolist(),
        "greedy": [token for token in greedy.tolist() if token != tokenizer.eos_token_id],
    }


def real_model_values(source):
    # AutoTokenizer may swap in its class's own splitting rules for those of tokenizer.json.
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(source)
    return expected_values(source, tokenizer, [QUESTION, HISTORY], chat_ids(tokenizer, QUESTION))


def write_expected(name, values):
    text = json.dumps(values, ensure_ascii=False, separators=(",", ":"))
    (FIXTURES / f"{name}.json").write_text(text + "\n", encoding="utf-8")


@torch.no_grad()
def main():
    for name, model_type, dtype, fields in MODELS:
        plain = name == "llama"
        tokenizer = sentence_piece_tokenizer() if plain else byte_level_tokenizer()
        write_random_model(FIXTURES / name, model_type, dtype, fields, tokenizer)
        chats = [QUESTION, HISTORY] if plain else [QUESTION, HISTORY, TOOL_USE]
        prompt = torch.randint(VOCABULARY, [PROMPT_TOKENS]).tolist()
        write_expected(name, expected_values(FIXTURES / name, tokenizer, chats, prompt))
    write_expected("smollm2", real_model_values(REAL_MODEL))


if __name__ == "__main__":
    main()
