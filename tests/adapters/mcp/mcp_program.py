"""A program for the agent `command`. It makes the calls in a JSON file, then exits, hangs or crashes.

It speaks the protocol by hand, which starts ten times sooner than the library.
"""

import fcntl
import json
import os
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path


def call(tool, arguments):
    message = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    request = urllib.request.Request(os.environ["WBENCH_MCP_URL"], json.dumps(message).encode(), headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        print(json.load(response)["result"]["content"][0]["text"], flush=True)


def wind_up(*_):
    script.with_suffix(".warned").touch()
    sys.exit()


script, then = Path(sys.argv[1]), sys.argv[2]
if then in ("hang", "abandon"):
    # Process ids mean nothing outside a sandbox. This lock is free once both processes have ended.
    lock = os.open(script.with_suffix(".lock"), os.O_CREAT | os.O_WRONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    subprocess.Popen(["sh", "-c", "trap '' TERM; exec sleep 600"], pass_fds=[lock])
    signal.signal(signal.SIGTERM, wind_up)
for tool, arguments in json.loads(script.read_text()):
    call(tool, arguments)
if then == "hang":
    script.with_suffix(".waiting").touch()
    time.sleep(600)
if then == "crash":
    sys.exit(f"The key {os.environ['TOY_API_KEY']} was refused.")
