"""The commands that people run most often, whose cost is all in starting up."""

CASES = [
    upstream("stat true", "stat true", 2),
    upstream("list", "list", 2),
]
