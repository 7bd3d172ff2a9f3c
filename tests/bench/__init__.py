"""The benchmark behind ops/bench."""
