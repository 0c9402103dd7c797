from wbench_spacechem.model.level import Factory, Link, Unit

__all__ = ["Factory", "Link", "Unit"]
