"""annotate, on the hottest function of the Python interpreter."""

CASES = [
    upstream("annotate dwarf-python", "annotate --stdio -i dwarf-python.data _PyEval_EvalFrameDefault", 10),
]
