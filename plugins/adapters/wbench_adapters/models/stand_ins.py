from wbench_adapters.models.dialects import NO_PICTURE

__all__ = ["NO_PICTURE"]
