"""Chat models for tests: a real small one, and tiny random ones."""

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def save_tiny_model(folder, family="llama", **changes):
    """A random two-layer model, with a tokenizer of a few hundred tokens."""
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

    pieces = ByteLevelBPETokenizer()
    text = "Known Entities: Unknown Entities: Answer: Question: References: the tower was built by in who and none"
    pieces.train_from_iterator([text] * 2, special_tokens=["<|end|>", "<|pad|>"], show_progress=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, eos_token="<|end|>", pad_token="<|pad|>")
    tokenizer.chat_template = (
        "{% for m in messages %}{{ m.role + '\n' }}"
        "{% generation %}{{ m.content + eos_token }}{% endgeneration %}{% endfor %}"
        "{% if add_generation_prompt %}{{ 'assistant\n' }}{% endif %}"
    )
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4, "num_key_value_heads": 2}
    ids = {"vocab_size": len(tokenizer), "bos_token_id": None, "eos_token_id": 0, "pad_token_id": 1}
    shape = {"num_hidden_layers": 2, "head_dim": 16, "max_position_embeddings": 2048, "initializer_range": 0.1}
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(family, **(sizes | ids | shape | changes)))
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.dim() == 1:  # Gains of one and biases of zero would hide mistakes.
                parameter += 0.3 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model.eval()
