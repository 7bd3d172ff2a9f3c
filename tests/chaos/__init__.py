"""The drivers behind ops/chaos (`__main__`) and ops/soak (`soak`)."""
