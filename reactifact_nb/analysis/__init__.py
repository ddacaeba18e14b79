"""What-if analysis: sweeps, tornadoes, goal seeking, simulation, and explaining a difference."""
