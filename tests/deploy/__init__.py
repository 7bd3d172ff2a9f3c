"""What ops/check-deploy runs."""
