from wbench_reaction_lab.kernel import Floats

__all__ = ["Floats"]
