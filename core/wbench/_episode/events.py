"""The entries of an episode's log."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs

from wbench._contract.codec import from_json, to_json
from wbench._contract.records import Image, Observation
from wbench._contract.results import Usage

# From version 2, an event names the branch of its agent that made it.
LOG_VERSION = 2


@attrs.frozen
class Event:
    """One entry of the log, at a time on the episode's clock. `data` holds plain JSON values.

    The kinds are `start`, `turn`, `spend`, `call`, `checkpoint`, `note`, `resume` and `end`.
    """

    kind: str
    seconds: float
    data: Mapping[str, Any]


Sink = Callable[[Event], None]


@attrs.frozen(kw_only=True)
class Turn:
    """One reply of a model.

    Attributes:
        usage: As the provider counted it; `Usage(cost_usd=None)` if it gave no counts.
        estimate: What the limits are charged for a reply without counts. It is never reported as a cost.
        state: JSON that only its agent reads.
        truncated: Whether the reply was cut at the limit on its length.
        model: The model that answered, where the reply names it. `host` is the same for who served it.
        messages: What the model was sent, and last its reply, for `wbench export --messages`. They have the
            usual JSON form of a chat, as do the schemas in `tools`. The log holds each message once, and a
            turn that is handed back on resuming has neither.
    """

    text: str = ""
    reasoning: str = ""
    usage: Usage = Usage()
    estimate: Usage | None = None
    state: Any = None
    truncated: bool = False
    model: str = ""
    host: str = ""
    messages: Sequence[Mapping[str, Any]] = attrs.field(default=(), repr=False)
    tools: Sequence[Mapping[str, Any]] = attrs.field(default=(), repr=False)


def usage_to_json(usage: Usage, estimate: Usage | None) -> dict[str, Any]:
    data = {"usage": to_json(usage)}
    if estimate is not None:
        data["estimate"] = to_json(estimate)
    return data


def turn_to_json(turn: Turn) -> dict[str, Any]:
    data = {"text": turn.text, "reasoning": turn.reasoning, "state": turn.state}
    optional = {"truncated": turn.truncated, "model": turn.model, "host": turn.host}
    return data | usage_to_json(turn.usage, turn.estimate) | {k: v for k, v in optional.items() if v}


def observation_to_json(observation: Observation) -> dict[str, Any]:
    data: dict[str, Any] = {"text": observation.text}
    if observation.images:
        data["images"] = [to_json(image) for image in observation.images]
    if observation.data is not None:
        data["data"] = observation.data
    if observation.is_error:
        data["is_error"] = True
    return data


def observation_from_json(data: Mapping[str, Any]) -> Observation:
    images = tuple(from_json(image, Image) for image in data.get("images", ()))
    return Observation(data["text"], images, data.get("data"), data.get("is_error", False))
