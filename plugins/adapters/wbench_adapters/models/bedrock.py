"""Amazon Bedrock. botocore signs each request and reads its reply, and the common transport carries both."""

import asyncio
import io
import math
import os
from typing import Any

import anyio.to_thread
import boto3
import botocore
import httpx2
import urllib3
from botocore.awsrequest import AWSResponse
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from pydantic_ai.models.bedrock import BedrockConverseModel
from pydantic_ai.providers.bedrock import BedrockProvider

import wbench
from wbench_adapters.models.endpoint import NO_KEY, Endpoint
from wbench_adapters.models.transport import current_exchange

_ANY_REGION = "us-east-1"


def connect_bedrock(endpoint: Endpoint, key: str | None, http: httpx2.AsyncClient) -> BedrockConverseModel:
    loop = asyncio.get_running_loop()
    # Each request holds a thread. With the usual 40, further ones would wait in line.
    anyio.to_thread.current_default_thread_limiter().total_tokens = math.inf

    def send(request: Any, **_: object) -> AWSResponse:
        """Runs on the request's thread."""
        headers = dict(request.headers) | ({"Authorization": f"Bearer {key}"} if key else {})
        ours = httpx2.Request(request.method, request.url, headers=headers, content=request.body)
        sending = asyncio.run_coroutine_threadsafe(http.send(ours), loop)
        current_exchange.get().cleanup.callback(sending.cancel)  # Cancelling a task does not end its thread.
        response = sending.result()
        body = urllib3.HTTPResponse(io.BytesIO(response.content), preload_content=False)
        return AWSResponse(request.url, response.status_code, dict(response.headers), body)

    try:
        client = _client(endpoint, key)
    except (BotoCoreError, ClientError) as error:
        raise wbench.UsageError(f"Cannot log in to AWS: {' '.join(str(error).split())}") from None
    client.meta.events.register("before-send.bedrock-runtime", send)
    return BedrockConverseModel(endpoint.model_name, provider=BedrockProvider(bedrock_client=client))


def _client(endpoint: Endpoint, key: str | None) -> Any:
    session = boto3.Session()
    region = _ANY_REGION if key == NO_KEY else os.environ.get("AWS_REGION") or session.region_name
    if not region:
        raise wbench.UsageError(f"Set AWS_REGION to your region for Bedrock, such as {_ANY_REGION}.")
    if key is None and session.get_credentials() is None:
        raise wbench.UsageError(
            f"Bedrock needs credentials. Set {endpoint.key_variables[0]}, or run `aws configure`."
        )
    config = Config(retries={"total_max_attempts": 1}, signature_version=botocore.UNSIGNED if key else "v4")
    return session.client("bedrock-runtime", region, endpoint_url=endpoint.base_url, config=config)
