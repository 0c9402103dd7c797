"""Fixtures for tests with the real TRL."""

import json
import os

import pytest

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STEPS = 2


@pytest.fixture(scope="module")
def trl():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        patch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")
        library = pytest.importorskip("trl", reason="needs the extra trl; see .ci/full")
        pytest.importorskip("torch").set_num_threads(1)
        yield library


@pytest.fixture
def tokenizer(trl):
    """The model's own template has no tools. Qwen2.5's has them, and the same special tokens."""
    from transformers import AutoTokenizer
    from trl.chat_template_utils import qwen2_5_chat_template

    return AutoTokenizer.from_pretrained(MODEL, chat_template=qwen2_5_chat_template)


@pytest.fixture
def settings(tmp_path):
    return {
        "output_dir": os.fspath(tmp_path / "model"),
        "max_steps": STEPS,
        "logging_steps": 1,
        "use_cpu": True,
        "bf16": False,
        "activation_checkpointing": False,
        "report_to": "none",
        "save_strategy": "no",
        "disable_tqdm": True,
    }


def written_call(tool, arguments):
    return f"<tool_call>\n{json.dumps({'name': tool, 'arguments': arguments})}\n</tool_call>"
