"""Episodes served over the Model Context Protocol: to one client on stdio, or to a program each."""
