"""Schedules, targets and samplers, for any dimension."""
