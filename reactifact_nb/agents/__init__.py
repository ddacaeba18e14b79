"""Agents: their runs, the index of types, effects, memories, loops and questions."""
