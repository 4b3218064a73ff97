"""The browser's first screen, against our own text report without call graphs."""


def first_screen(recording):
    report = f"{PERF} report -i {recording}.data"
    text = f"{HERE}/in-terminal sh -c 'exec {report} --stdio -g none >/dev/null'"
    return Case(f"browser {recording}", f"{HERE}/in-terminal sh -c 'exec {report}'", 1 / 1.2, {"--stdio -g none": text},
                compare_memory=False)


CASES = [first_screen("build"), first_screen("fp"), first_screen("dwarf-python")]
