from wbench.kit import split_reasoning

__all__ = ["split_reasoning"]
