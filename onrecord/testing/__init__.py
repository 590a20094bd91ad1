"""Test a rubric, or a program around one, on the real policy and with no server."""

from onrecord.testing.assessor import Finding, ScriptedAssessor
from onrecord.testing.simulation import Notice, Simulation, simulate

__all__ = ["Finding", "Notice", "ScriptedAssessor", "Simulation", "simulate"]
