"""How to connect to each provider. Each SDK is imported only for its own provider."""

import os
from collections.abc import Callable
from typing import Any

import httpx2
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model

import wbench
from wbench_adapters.models.endpoint import COMPATIBLE, NO_KEY, Endpoint

_PLAIN_HEADERS = {"host", "accept", "content-type", "content-length", "user-agent"}
_OPENROUTER_HEADERS = {"http-referer", "x-title"}


def connect(endpoint: Endpoint, key: str | None, http: httpx2.AsyncClient) -> Model:
    """With the key `NO_KEY`, no credentials are looked for."""
    try:
        if endpoint.provider == "bedrock":
            from wbench_adapters.models.bedrock import connect_bedrock

            return connect_bedrock(endpoint, key, http)
        if endpoint.provider == "vertex":
            return _vertex(endpoint, key, http)
        builders = {
            "anthropic": _anthropic,
            "google": _google,
            "openrouter": _openrouter,
            COMPATIBLE: _compatible,
        }
        return builders.get(endpoint.provider, _openai)(endpoint, key or NO_KEY, http)
    except UserError as refusal:
        raise wbench.UsageError(" ".join(str(refusal).split())) from None


def _anthropic(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    provider = AnthropicProvider(api_key=key, base_url=endpoint.base_url, http_client=http)
    return AnthropicModel(endpoint.model_name, provider=provider)


def _google(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=key, base_url=endpoint.base_url, http_client=http)
    return GoogleModel(endpoint.model_name, provider=provider)


def _vertex(endpoint: Endpoint, key: str | None, http: httpx2.AsyncClient) -> Model:
    server: dict[str, Any] = {"base_url": endpoint.base_url, "http_client": http}
    location = os.environ.get("GOOGLE_CLOUD_LOCATION") or "global"
    if endpoint.api == "anthropic":
        from anthropic import AsyncAnthropicVertex
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        if key == NO_KEY:
            client = AsyncAnthropicVertex(region=location, project_id=NO_KEY, access_token=NO_KEY, **server)
        else:
            credentials, project = _google_login()
            client = AsyncAnthropicVertex(
                region=location, project_id=project, credentials=credentials, **server
            )
        return AnthropicModel(endpoint.model_name, provider=AnthropicProvider(anthropic_client=client))
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    if key:
        provider = GoogleCloudProvider(api_key=key, **server)
    else:
        credentials, project = _google_login()
        provider = GoogleCloudProvider(credentials=credentials, project=project, location=location, **server)
    return GoogleModel(endpoint.model_name, provider=provider)


def _google_login() -> tuple[Any, str]:
    import google.auth
    from google.auth.exceptions import DefaultCredentialsError

    try:
        credentials, project = google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])
    except DefaultCredentialsError:
        raise wbench.UsageError(
            "Vertex AI needs credentials. Run `gcloud auth application-default login`, "
            "or set GOOGLE_APPLICATION_CREDENTIALS to a service account's file."
        ) from None
    if not (project := os.environ.get("GOOGLE_CLOUD_PROJECT") or project):
        raise wbench.UsageError("Set GOOGLE_CLOUD_PROJECT to your project for Vertex AI.")
    return credentials, project


def _openai(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.azure import AzureProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    provider: AzureProvider | OpenAIProvider
    if endpoint.vendor == "azure":
        _keep_plain_headers(http, key)
        provider = AzureProvider(azure_endpoint=_azure_url(endpoint), api_key=key, http_client=http)
    else:
        provider = OpenAIProvider(api_key=key, base_url=endpoint.base_url, http_client=http)
    provider.client.max_retries = 0
    _skip_checks_of_history(provider.client)
    if endpoint.api == "chat":
        return OpenAIChatModel(endpoint.model_name, provider=provider)
    model = OpenAIResponsesModel(endpoint.model_name, provider=provider)
    if model.context_window is not None:
        return model
    # The library takes a model that it does not know for one that does not reason.
    profile = OpenAIModelProfile(openai_supports_encrypted_reasoning_content=True)
    return OpenAIResponsesModel(endpoint.model_name, provider=provider, profile=profile)


def _azure_url(endpoint: Endpoint) -> str:
    """The address of the v1 API, which needs no version."""
    if endpoint.base_url is None:
        raise wbench.UsageError("Set AZURE_OPENAI_ENDPOINT or --base-url to your resource's address.")
    url = endpoint.base_url.rstrip("/")
    return url if url.endswith("/v1") else f"{url.removesuffix('/openai')}/openai/v1"


def _openrouter(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    _keep_plain_headers(http, key, _PLAIN_HEADERS | _OPENROUTER_HEADERS)
    provider = OpenRouterProvider(api_key=key, base_url=endpoint.base_url, http_client=http)
    provider.client.max_retries = 0
    _skip_checks_of_history(provider.client)
    return OpenRouterModel(endpoint.model_name, provider=provider)


def _compatible(endpoint: Endpoint, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    _keep_plain_headers(http, key)
    provider = OpenAIProvider(api_key=key, base_url=endpoint.base_url, http_client=http)
    provider.client.max_retries = 0
    _skip_checks_of_history(provider.client)
    # Such servers all know max_tokens, and some pass over its newer name in silence.
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)
    return OpenAIChatModel(endpoint.model_name, provider=provider, profile=profile)


def _skip_checks_of_history(client: Any) -> None:
    """Make OpenAI's SDK send a history as it is. It has no setting for that, so its `create` is wrapped.

    It would compare every message with its types on every turn. That changes nothing, and 500 episodes cannot
    afford it; `benchmarks.harness_streams` measures it. The SDK does not look into `extra_body`, whose
    fields replace the others.
    """

    def passing_on(create: Callable[..., Any], history: str) -> Callable[..., Any]:
        def create_quickly(*, extra_body: Any = None, **fields: Any) -> Any:
            lists = {
                name: tuple(fields[name]) for name in (history, "tools") if isinstance(fields.get(name), list)
            }
            return create(**fields | dict.fromkeys(lists, ()), extra_body=lists | (extra_body or {}))

        return create_quickly

    client.chat.completions.create = passing_on(client.chat.completions.create, "messages")
    client.responses.create = passing_on(client.responses.create, "input")


def _keep_plain_headers(http: httpx2.AsyncClient, key: str, kept: set[str] = _PLAIN_HEADERS) -> None:
    """OpenAI's SDK adds headers from OPENAI_* variables, which are meant for OpenAI alone."""

    async def strip(request: httpx2.Request) -> None:
        for name in set(request.headers) - kept:
            del request.headers[name]
        if key != NO_KEY:
            request.headers["authorization"] = f"Bearer {key}"

    http.event_hooks["request"].append(strip)
