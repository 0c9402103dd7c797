from wbench_reaction_lab.kernel import expected_improvements

__all__ = ["expected_improvements"]
