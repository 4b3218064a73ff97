"""annotate, on the hottest function of a program, or on all of them."""

CASES = [
    upstream("annotate dwarf-python", "annotate --stdio -i dwarf-python.data _PyEval_EvalFrameDefault", 10),
    # The newest upstream wants the parameters in the name, and without them annotates nothing.
    upstream("sweep jvm: annotate one", "annotate --stdio -i jvm.data PhaseChaitin::Split", 5, {"perf 6.1": OLD}),
    upstream("sweep node: annotate one", "annotate --stdio -i node.data Builtins_ArrayTimSort", 5),
    upstream("sweep rust: annotate one", "annotate --stdio -i rust.data words::digest", 5),
    upstream("sweep rust: annotate all", "annotate --stdio --skip-missing -i rust.data", 5),
]
