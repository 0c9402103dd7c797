"""Where a model is served, and which key goes there."""

import os
import urllib.parse
from typing import Literal, NamedTuple

import attrs

import wbench

COMPATIBLE = "compatible"
NO_KEY = "none"  # An SDK that is given no key looks for one in the environment.
Api = Literal["chat", "responses", "anthropic", "google", "bedrock"]


class _Provider(NamedTuple):
    api: Api
    key_variables: tuple[str, ...]
    url_variable: str


_PROVIDERS = {
    "anthropic": _Provider("anthropic", ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL"),
    "openai": _Provider("responses", ("OPENAI_API_KEY",), "OPENAI_BASE_URL"),
    "openai-chat": _Provider("chat", ("OPENAI_API_KEY",), "OPENAI_BASE_URL"),
    "google": _Provider("google", ("GOOGLE_API_KEY", "GEMINI_API_KEY"), "GOOGLE_GEMINI_BASE_URL"),
    "openrouter": _Provider("chat", ("OPENROUTER_API_KEY",), "OPENROUTER_BASE_URL"),
    "azure": _Provider("responses", ("AZURE_OPENAI_API_KEY",), "AZURE_OPENAI_ENDPOINT"),
    "azure-chat": _Provider("chat", ("AZURE_OPENAI_API_KEY",), "AZURE_OPENAI_ENDPOINT"),
    "bedrock": _Provider("bedrock", ("AWS_BEARER_TOKEN_BEDROCK",), "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"),
    "vertex": _Provider("google", ("GOOGLE_CLOUD_API_KEY",), "GOOGLE_VERTEX_BASE_URL"),
}
_COMPATIBLE_KEY_VARIABLE = "WBENCH_API_KEY"
_OPENROUTER_HOST = "openrouter.ai"


@attrs.frozen
class Endpoint:
    """A model on a server. Without `base_url`, the server is the provider's own."""

    provider: str
    model_name: str
    base_url: str | None
    key_variables: tuple[str, ...]

    @property
    def vendor(self) -> str:
        return self.provider.removesuffix("-chat")

    @property
    def api(self) -> Api:
        if self.provider == "vertex" and self.model_name.startswith("claude"):
            return "anthropic"
        return "chat" if self.provider == COMPATIBLE else _PROVIDERS[self.provider].api

    @property
    def has_cloud_login(self) -> bool:
        """Whether its SDK finds credentials of its own when there is no key."""
        return self.provider in ("bedrock", "vertex")

    @property
    def server(self) -> str:
        """Its name in messages. Runs on one server share their rate of requests."""
        return urllib.parse.urlsplit(self.base_url).netloc if self.base_url else self.vendor

    def read_key(self) -> str | None:
        """None for a cloud's own login, or for a server of the user's choice, which may need no key."""
        for variable in self.key_variables:
            if key := os.environ.get(variable, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise wbench.UsageError(f"{variable} holds a character that no key has. Set it again.")
                return key
        if self.base_url is None and not self.has_cloud_login:
            raise wbench.UsageError(f"Set {self.key_variables[0]} to your key for {self.server}.")
        return None


def find_endpoint(model: str, base_url: str | None, key_variable: str | None) -> Endpoint:
    provider, colon, name = model.partition(":")
    if colon and provider in _PROVIDERS:
        _, key_variables, url_variable = _PROVIDERS[provider]
        if base_url is None and (base_url := os.environ.get(url_variable) or None):
            check_url(base_url, url_variable)
    elif base_url:  # A local model's name may hold a colon, as llama3.2:1b does.
        provider, name, key_variables = COMPATIBLE, model, (_COMPATIBLE_KEY_VARIABLE,)
    else:
        problem = f"The model {model!r} names no provider: write PROVIDER:NAME with {', '.join(_PROVIDERS)}."
        problem = wbench.unknown("provider", provider, _PROVIDERS) if colon else problem
        raise wbench.UsageError(f"{problem} For an OpenAI-compatible server, add --base-url.")
    if not name.strip():
        raise wbench.UsageError("This agent needs a model's name: --model PROVIDER:NAME.")
    if provider in (COMPATIBLE, "openai-chat") and _is_openrouter(base_url):
        provider, key_variables = "openrouter", (*_PROVIDERS["openrouter"].key_variables, *key_variables)
    return Endpoint(provider, name, base_url, (key_variable,) if key_variable else key_variables)


def _is_openrouter(url: str | None) -> bool:
    host = urllib.parse.urlsplit(url or "").hostname
    return f".{host}".endswith(f".{_OPENROUTER_HOST}")


def check_url(url: str, source: str) -> None:
    """No message repeats the address, since it may hold a secret."""
    try:
        parts = urllib.parse.urlsplit(url)
        is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or " " in url or not url.isprintable():
        raise wbench.UsageError(f"{source} must be an address such as http://localhost:8080/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise wbench.UsageError(
            f"{source} is written to the run's folder, so it may hold no user name, password or query. "
            "Put the key in an environment variable, and name that with -a key_variable=NAME."
        )
