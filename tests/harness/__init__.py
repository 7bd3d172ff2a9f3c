"""Drives Sleet from outside, for the integration tests and the fault and benchmark drivers.

Start with `deployment.Deployment` (Sleet on a stack) or `sleet.Sleet` (commands that need no servers).
`fleet` makes readings, `model` says what they should cause, and `compare` lists the differences.
"""
