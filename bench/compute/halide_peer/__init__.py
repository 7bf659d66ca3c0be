"""The pipelines in Halide, with the reference's bits. Each is written once, and scheduled several ways."""
