"""diff of two large recordings."""

CASES = [
    upstream("diff flat", "diff flat.data fp.data", 5),
]
