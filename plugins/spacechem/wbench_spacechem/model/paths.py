from wbench_spacechem.model.program import Waypoint, corner_indices, headings, write_waypoints

__all__ = ["Waypoint", "corner_indices", "headings", "write_waypoints"]
