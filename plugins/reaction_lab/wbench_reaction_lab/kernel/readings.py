from wbench_reaction_lab.kernel import random_search, search_reading, sound_reading

__all__ = ["random_search", "search_reading", "sound_reading"]
