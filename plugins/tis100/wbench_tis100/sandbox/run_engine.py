"""Runs one save through a build of libTIS100, which aborts its process on a puzzle that it cannot load."""

import json
import sys
from typing import Any

import cffi

_DECLARATIONS = """
typedef struct {
    size_t cycles, nodes, instructions;
    unsigned int random_ran, random_passed;
    bool passed, achievement, cheat, hardcoded;
} result;
void *tis_sim_create(void);
void tis_sim_set_builtin_level_name(void *, const char *);
void tis_sim_set_custom_spec_code(void *, const char *, uint32_t);
void tis_sim_add_seed_range(void *, uint32_t, uint32_t);
void tis_sim_set_num_threads(void *, uint32_t);
void tis_sim_set_compute_stats(void *, bool);
const result *tis_sim_simulate(void *, const char *);
const char *tis_sim_get_error_message(void *);
"""
_FIELDS = ("passed", "cycles", "nodes", "instructions", "achievement", "random_ran", "random_passed")


def simulate(
    library: str, puzzle: str, lua: str, base_seed: int, save: str, ranges: list[list[int]], threads: int
) -> dict[str, Any]:
    ffi: Any = cffi.FFI()
    ffi.cdef(_DECLARATIONS)
    engine = ffi.dlopen(library)
    simulator = engine.tis_sim_create()
    if lua:
        engine.tis_sim_set_custom_spec_code(simulator, lua.encode(), base_seed)
    else:
        engine.tis_sim_set_builtin_level_name(simulator, puzzle.encode())
    for start, stop in ranges:
        engine.tis_sim_add_seed_range(simulator, start, stop % 2**32)
    engine.tis_sim_set_num_threads(simulator, threads)
    engine.tis_sim_set_compute_stats(simulator, True)
    result = engine.tis_sim_simulate(simulator, save.encode())
    if result == ffi.NULL:
        return {"refusal": ffi.string(engine.tis_sim_get_error_message(simulator)).decode(errors="replace")}
    return {field: getattr(result, field) for field in _FIELDS}


if __name__ == "__main__":
    try:
        print(json.dumps(simulate(**json.load(sys.stdin))))
    except (OSError, AttributeError) as error:
        print(json.dumps({"error": str(error).partition("  Additionally")[0]}))
