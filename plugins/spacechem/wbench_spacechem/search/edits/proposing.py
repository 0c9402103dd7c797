"""From a design to a candidate: a few edits, then tidying."""

from wbench.kit import inlined, routine
from wbench_spacechem.kernel.memory import copy, same
from wbench_spacechem.kernel.state import Record, Records
from wbench_spacechem.search.designs.installing import features_fit
from wbench_spacechem.search.designs.layout import WALDOS
from wbench_spacechem.search.designs.tracks import tidy
from wbench_spacechem.search.edits.choosing import edit


@routine
def adopt(editor: Record, design: Record) -> None:
    """Tidy a design in place, and make it the parent of the next candidates."""
    copy(editor.draft, design)
    for waldo in range(WALDOS):
        tidy(editor.draft.programs[waldo], design.programs[waldo], editor.tracks[waldo])


@routine
def propose(editor: Record, parent: Record, donors: Records, edits: int, candidate: Record) -> bool:
    """Make `candidate` from the adopted parent. True if it is legal, and differs from the parent."""
    draft = editor.draft
    copy(draft, parent)
    for waldo in range(WALDOS):
        editor.track_of[waldo] = waldo
    # The draft itself stays untidied, since a later edit may join up what an earlier one cut off.
    for done in range(edits):
        if not (edit(editor, parent, donors, done == 0) and _retrace(editor, parent, candidate)):
            return False
    copy(candidate.features, draft.features)
    candidate.lenders = draft.lenders
    if same(candidate.features, parent.features):
        return not same(candidate.programs, parent.programs)
    return features_fit(candidate.features)


@inlined
def _retrace(editor: Record, parent: Record, candidate: Record) -> bool:
    for waldo in range(WALDOS):
        program = editor.draft.programs[waldo]
        if same(program, parent.programs[waldo]):
            editor.track_of[waldo] = waldo
            copy(candidate.programs[waldo], program)
        else:
            editor.track_of[waldo] = WALDOS + waldo
            if not tidy(program, candidate.programs[waldo], editor.tracks[WALDOS + waldo]):
                return False
    return True
