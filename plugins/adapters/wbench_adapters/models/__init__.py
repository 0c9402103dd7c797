"""Ask any provider, with retries, streaming, caching and prices."""
