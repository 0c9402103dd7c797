"""The compiled rules, solver and stepping. `layout` describes the arrays."""
