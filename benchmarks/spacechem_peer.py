"""schem as a child process. Imported, this gives `Peer`; run by schem's own Python, it answers that class."""

import base64
import gzip
import json
import math
import subprocess
import sys
import time


class Peer:
    """Sends requests to schem under the Python at `python`."""

    def __init__(self, python, *flags):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([python, *flags, __file__], text=True, **pipes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def ask(self, action, **arguments):
        print(json.dumps([action, arguments]), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


def best_cpu_seconds(work, seconds=0.2):
    """The least CPU time of the calls that fill `seconds`, and the last result."""
    times = []
    while sum(times) < seconds:
        started = time.process_time()
        result = work()
        times.append(time.process_time() - started)
    return min(times), result


def reactor_states(snapshot):
    """One of our snapshots in the form in which `play` gives schem's state."""
    return [
        [
            [[waldo.x, waldo.y, waldo.holding] for waldo in reactor.waldos],
            [sorted(map(list, molecule.atoms)) for molecule in reactor.molecules],
        ]
        for reactor in snapshot.reactors.values()
    ]


def _load(text, definition):
    import schem

    code = definition and base64.b64encode(gzip.compress(json.dumps(definition).encode())).decode()
    return schem.Solution(text, level=code)


def play(text, definition, max_cycles, look_at):
    """How a run ends, and the waldos, molecules (oldest first) and pipes after the cycle `look_at`."""
    from schem.grid import DOWN, RIGHT

    def atoms(molecule):
        return sorted(
            [at.col, at.row, atom.element.atomic_num, atom.bonds.get(RIGHT, 0), atom.bonds.get(DOWN, 0)]
            for at, atom in molecule.items()
        )

    def look(solution):
        if solution.cycle == look_at + 1:
            answer["reactors"] = [
                [
                    [[*waldo.position, waldo.molecule is not None] for waldo in reactor.waldos],
                    [atoms(molecule) for molecule in reactor.molecules],
                ]
                for reactor in solution.reactors
            ]
            pipes = [pipe for component in solution.components for pipe in component.out_pipes]
            answer["pipes"] = [[cell is not None for cell in pipe.to_list(solution.cycle)] for pipe in pipes]

    try:
        solution = _load(text, definition)
    except Exception as error:
        return {"end": "illegal", "message": str(error)}
    answer = {}
    try:
        answer["score"] = solution.run(max_cycles=max_cycles, hash_states=0, cycle_handler=look)
        answer["end"] = "passed"
    except Exception as error:
        answer["end"] = "unfinished" if isinstance(error, TimeoutError) else "failed"
        answer["message"] = str(error)
    return answer | {"cycle": solution.cycle}


def judge_on_code(text, code):
    """An export's score on a level code, and whether it is precognitive."""
    import schem

    solution = schem.Solution(text, level=code)
    score = solution.run(max_cycles=100_000)
    return {"score": score._asdict(), "is_precognitive": schem.Solution(text, level=code).is_precognitive()}


def judge_export(text, precognition_cycles):
    """An export's score on the level that it names, and what a precognition check of this length says.

    Of two levels with one name, schem would take the first in which the export loads. Both are tried.
    """
    import schem
    from schem.levels import levels

    named = levels.get(schem.Solution.parse_metadata(text)[0])
    answers = [_judge(text, code, precognition_cycles) for code in (named if type(named) is list else [None])]
    return min(answers, key=lambda answer: "error" in answer)


def _judge(text, code, precognition_cycles):
    import schem

    try:
        score = schem.Solution(text, level=code).run()  # It stops soon after the cycles in the header.
    except Exception as error:
        return {"error": str(error)}
    if not precognition_cycles:
        return {"score": score, "precognition": "not in question"}
    try:
        solution = schem.Solution(text, level=code)
        is_precognitive = solution.is_precognitive(max_total_cycles=precognition_cycles)
    except TimeoutError:
        return {"score": score, "precognition": "undecided"}
    return {"score": score, "precognition": "found" if is_precognitive else "ruled out"}


def measure(text, precognition):
    """The CPU time to load and judge an export, with the better hashing setting and the level decoded."""
    import schem

    level = _load(text, None).level

    def judge(hash_states):
        solution = schem.Solution(text, level=level)
        if precognition:
            return solution.is_precognitive(hash_states=hash_states)
        return solution.run(max_cycles=math.inf, hash_states=hash_states)

    return min(best_cpu_seconds(lambda states=states: judge(states)) for states in (0, 1000))


if __name__ == "__main__":
    actions = {action.__name__: action for action in (play, judge_on_code, judge_export, measure)}
    for request in sys.stdin:
        action, arguments = json.loads(request)
        answer = actions[action](**arguments)
        print(json.dumps(answer), flush=True)
