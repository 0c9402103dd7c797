from wbench_reaction_lab.kernel import true_yields

__all__ = ["true_yields"]
