"""What the benchmark and the soak share: a private LAN, and programs to run on it."""
