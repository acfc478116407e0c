"""Pretrained models from Hugging Face, through the TensorFlow classes of transformers."""

import numpy as np
import tensorflow as tf
import transformers

RTOL = 1e-4
SENTENCES = [
    "Constants fold.",
    "A compiler that knows every shape can choose its tiles before the first run.",
    "The loop runs until its condition fails, and then the results leave it.",
]
# A traced `generate` needs to know the length of its prompts.
PROMPTS = {"padding": "max_length", "max_length": 32}


def load_text_model(model_class, repository, sentences, padding_side="right", **padding):
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository, padding_side=padding_side)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model = model_class.from_pretrained(repository, use_safetensors=True)
    inputs_by_case = {}
    for count in (1, 3):
        encoded = tokenizer(sentences[:count], return_tensors="np", **{"padding": True} | padding)
        inputs = {key: value.astype(np.int32) for key, value in encoded.items()}
        inputs_by_case[f"{count}x{inputs['input_ids'].shape[1]}"] = inputs
    return model, inputs_by_case


def text_model(model_class, repository):
    model, inputs_by_case = load_text_model(model_class, repository, SENTENCES)
    return model, model.serving, inputs_by_case


def generator(model, inputs_by_case):
    """The stock greedy search, whose loop over tokens is part of the graph."""

    def generate(inputs):
        return {"tokens": model.generate(**inputs, max_new_tokens=12, do_sample=False)}

    return holder_of(model), generate, inputs_by_case


def holder_of(model):
    root = tf.Module()
    root.weights = model.weights
    return root


def batches(rng, key, *shape):
    return {
        f"batch_{count}": {key: rng.uniform(-1, 1, (count, *shape)).astype(np.float32)}
        for count in (1, 2)
    }


def minilm(rng):
    return text_model(transformers.TFAutoModel, "sentence-transformers/all-MiniLM-L6-v2")


def distilgpt2(rng):
    return text_model(transformers.TFAutoModelForCausalLM, "distilbert/distilgpt2")


def distilgpt2_generate(rng):
    model_class, repository = transformers.TFAutoModelForCausalLM, "distilbert/distilgpt2"
    return generator(*load_text_model(model_class, repository, SENTENCES, "left", **PROMPTS))


def t5_generate(rng):
    tasks = [f"translate English to German: {sentence}" for sentence in SENTENCES]
    model_class, repository = transformers.TFAutoModelForSeq2SeqLM, "google-t5/t5-small"
    return generator(*load_text_model(model_class, repository, tasks, **PROMPTS))


def vit(rng):
    model = transformers.TFViTForImageClassification.from_pretrained(
        "google/vit-base-patch16-224", use_safetensors=True
    )
    return model, model.serving, batches(rng, "pixel_values", 3, 224, 224)


def whisper_encoder(rng):
    whisper = transformers.TFWhisperModel.from_pretrained(
        "openai/whisper-tiny", use_safetensors=True
    )
    encoder = whisper.get_encoder()

    def encode(inputs):
        return {"last_hidden_state": encoder(inputs["input_features"]).last_hidden_state}

    return holder_of(encoder), encode, batches(rng, "input_features", 80, 3000)


def save(name, path, rng):
    model, function, inputs_by_case = globals()[name](rng)
    if hasattr(model, "save_pretrained"):
        specs = model.input_signature
    else:
        example = next(iter(inputs_by_case.values()))
        specs = {k: tf.TensorSpec((None, *v.shape[1:]), v.dtype, k) for k, v in example.items()}
        function = tf.function(function)
    tf.saved_model.save(model, path, signatures=function.get_concrete_function(specs))
    return inputs_by_case
