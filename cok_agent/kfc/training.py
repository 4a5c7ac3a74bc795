"""Train a LoRA adapter to cite, with TRL's trainers."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

from langchain_core.messages import convert_to_openai_messages

from cok_agent.errors import InputError, MissingExtraError, ModelError
from cok_agent.evaluation.cases import read_records
from cok_agent.kfc.instances import Instance, trl_row, write_lines
from cok_agent.models import revision_of
from cok_agent.models.cache import loading
from cok_agent.models.citing import FORMAT, RECIPE_FILE, correcting_prompt

os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")
try:
    import torch
    from accelerate import PartialState
    from accelerate.utils import gather_object
    from datasets import Dataset
    from peft import LoraConfig, get_peft_model
    from tqdm import trange
    from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
    from trl.experimental.cpo import CPOConfig, CPOTrainer
    from trl.experimental.orpo import ORPOConfig, ORPOTrainer
    from trl.trainer.dpo_config import DPOConfig
    from trl.trainer.dpo_trainer import DPOTrainer
    from trl.trainer.sft_config import SFTConfig
    from trl.trainer.sft_trainer import SFTTrainer
except ImportError as error:
    raise MissingExtraError("Training", "train") from error

Method = Literal["sft", "dpo", "orpo", "simpo", "self-kfc"]

DRAFT_TOKENS = 256
DRAFT_BATCH = 16
# The three preference losses each come with a supervised loss of weight 0.1. ORPO fixes that loss's weight at 1, so
# its own term gets 10.
_TRAINERS: dict[Method, tuple[Any, Any, dict[str, Any]]] = {
    "sft": (SFTTrainer, SFTConfig, {"completion_only_loss": True}),
    "self-kfc": (SFTTrainer, SFTConfig, {"completion_only_loss": True}),
    "dpo": (DPOTrainer, DPOConfig, {"loss_type": ["sigmoid", "sft"], "loss_weights": [1.0, 0.1]}),
    "orpo": (ORPOTrainer, ORPOConfig, {"beta": 10.0, "remove_unused_columns": False}),
    "simpo": (
        CPOTrainer,
        CPOConfig,
        {"loss_type": "simpo", "cpo_alpha": 0.1, "beta": 2.0, "remove_unused_columns": False},
    ),
}


@dataclass(frozen=True)
class Recipe:
    """How to train. The defaults are the paper's."""

    model: str
    method: Method = "self-kfc"
    epochs: int = 3
    """For Self-KFC, the turns of self-evolution: each is one epoch."""
    batch_size: int = 8
    learning_rate: float = 3e-4
    rank: int = 8
    max_length: int = 8192
    seed: int = 0


def train(instances: Sequence[Instance], recipe: Recipe, folder: Path) -> list[float]:
    """Write an adapter to `folder`, going on from any checkpoint there. Returns the loss of each step."""
    run = _Run(recipe, folder, instances)
    if recipe.method == "self-kfc":
        losses = []
        for turn in range(1, recipe.epochs + 1):
            drafts = run.draw(instances, f"turn-{turn}")
            prompts = [correcting_prompt(one.prompt, draft) for one, draft in zip(instances, drafts, strict=True)]
            rows = [trl_row(prompt, completion=one.reply) for prompt, one in zip(prompts, instances, strict=True)]
            losses += run.fit(rows, f"turn-{turn}", epochs=1)
    elif recipe.method == "sft":
        losses = run.fit([trl_row(one.prompt, completion=one.reply) for one in instances], "epochs", recipe.epochs)
    else:
        drawn = iter(run.draw([one for one in instances if not one.rejected], "epochs"))
        rows = [trl_row(one.prompt, chosen=one.reply, rejected=one.rejected or next(drawn)) for one in instances]
        losses = run.fit(rows, "epochs", recipe.epochs)
    if run.processes.is_main_process:
        run.model.save_pretrained(folder)
    return losses


class _Run:
    """The model in training, in one of perhaps several processes."""

    def __init__(self, recipe: Recipe, folder: Path, instances: Sequence[Instance]) -> None:
        self.recipe, self.folder, self.gpu = recipe, folder, torch.cuda.is_available()
        # Only where the hardware has it: emulated, it is many times slower than float32.
        self.bf16 = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if self.gpu
            else bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        )
        self.processes = PartialState(cpu=not self.gpu)
        # The adapter records this name, and must find its base from any working folder.
        name = str(Path(recipe.model).resolve()) if Path(recipe.model).is_dir() else recipe.model
        with loading(recipe.model):
            revision, dtype = revision_of(name) or "main", torch.bfloat16 if self.bf16 else torch.float32
            self.tokenizer: Any = AutoTokenizer.from_pretrained(name, revision=revision, padding_side="left")
            base = AutoModelForCausalLM.from_pretrained(name, revision=revision, dtype=dtype)
        if not self.tokenizer.chat_template:
            raise ModelError(f"{recipe.model} has no chat template: name an instruction-tuned model.")
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.length = min(recipe.max_length, getattr(base.config, "max_position_embeddings", recipe.max_length))
        self._refuse_too_long([trl_row(one.prompt, completion=one.reply) for one in instances])
        with self.processes.main_process_first():
            _claim(folder, recipe, instances)
        set_seed(recipe.seed)
        lora = LoraConfig(r=recipe.rank, lora_alpha=2 * recipe.rank, target_modules="all-linear", task_type="CAUSAL_LM")
        self.model: Any = get_peft_model(base, lora).to(self.processes.device)

    def fit(self, rows: list[dict[str, Any]], stage: str, epochs: int) -> list[float]:
        self._refuse_too_long(rows)
        trainer_class, config_class, particular = _TRAINERS[self.recipe.method]
        config = config_class(
            output_dir=str(self.folder / "checkpoints" / stage),
            num_train_epochs=epochs,
            learning_rate=self.recipe.learning_rate,
            # One sequence at a time wastes nothing on padding, and long ones still fit a GPU.
            per_device_train_batch_size=1,
            gradient_accumulation_steps=max(self.recipe.batch_size // self.processes.num_processes, 1),
            max_length=self.length,
            use_cpu=not self.gpu,
            bf16=self.bf16,
            activation_checkpointing=self.gpu,
            ddp_find_unused_parameters=False,
            save_steps=0.1,
            save_total_limit=2,
            logging_steps=1,
            report_to="none",
            seed=self.recipe.seed,
            **particular,
        )
        trainer = trainer_class(
            self.model, args=config, train_dataset=Dataset.from_list(rows), processing_class=self.tokenizer
        )
        trainer.train(resume_from_checkpoint=_last_checkpoint(Path(config.output_dir)))
        return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]

    def draw(self, instances: Sequence[Instance], stage: str) -> list[str]:
        """The model's present replies. They are kept as they come, so that a resumed stage has the same ones."""
        path = self.folder / "checkpoints" / stage / "drafts.jsonl"
        drafts: list[str] = [record["reply"] for record in read_records(path)] if path.exists() else []
        size, is_main = DRAFT_BATCH * self.processes.num_processes, self.processes.is_main_process
        self.model.eval()
        for start in trange(len(drafts), len(instances), size, desc="Drawing replies", disable=not is_main):
            with self.processes.split_between_processes(list(instances[start : start + size])) as share:
                drafts += gather_object(self._generate(share) if share else [])
            if is_main:
                write_lines(path, [{"reply": draft} for draft in drafts])
        return drafts

    def _generate(self, instances: Sequence[Instance]) -> list[str]:
        prompts = [convert_to_openai_messages(one.prompt) for one in instances]
        batch = self.tokenizer.apply_chat_template(
            prompts, add_generation_prompt=True, padding=True, return_tensors="pt"
        )
        tokens = self.model.generate(
            **batch.to(self.processes.device), max_new_tokens=DRAFT_TOKENS, do_sample=False, use_cache=True
        )
        return list(self.tokenizer.batch_decode(tokens[:, batch["input_ids"].shape[1] :], skip_special_tokens=True))

    def _refuse_too_long(self, rows: list[dict[str, Any]]) -> None:
        """TRL would cut off the end of a long row, which is the reply."""
        dialogues = [row["prompt"] + reply for row in rows for key, reply in row.items() if key != "prompt"]
        longest = max(map(len, self.tokenizer.apply_chat_template(dialogues)["input_ids"]))
        if longest > self.length:
            raise InputError(
                f"An instance has {longest:,} tokens and the limit is {self.length:,}: "
                "raise --max-length, or build with fewer --chunks."
            )


def _last_checkpoint(folder: Path) -> str | None:
    """The latest checkpoint that is whole. The trainer's state is the last file that is written."""
    whole = [
        state.parent for state in folder.glob("checkpoint-*/trainer_state.json") if state.read_bytes().endswith(b"}\n")
    ]
    return str(max(whole, key=lambda path: int(path.name.rpartition("-")[2]))) if whole else None


def _claim(folder: Path, recipe: Recipe, instances: Sequence[Instance]) -> None:
    """Record the run, and refuse a folder that holds anything else: resuming from that would mix two runs."""
    data = sha256(repr(list(instances)).encode()).hexdigest()[:16]
    record = json.dumps({"format": FORMAT, **asdict(recipe), "instances": len(instances), "data": data}, indent=2)
    path = folder / RECIPE_FILE
    if not folder.exists() or not any(folder.iterdir()):
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(record, encoding="utf-8")
    elif not path.exists() or path.read_text(encoding="utf-8") != record:
        raise InputError(f"{folder} holds other files, or a run with other settings or data: name a new folder.")
