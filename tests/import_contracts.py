"""A contract for import-linter, which pyproject.toml names."""

from graphlib import CycleError, TopologicalSorter

from importlinter import Contract, ContractCheck, output


def cycles_in(imports):
    """Chains of modules that end where they start. Each is found with the earlier ones cut."""
    while True:
        try:
            TopologicalSorter(imports).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            imports[cycle[0]].remove(cycle[1])
            yield cycle
        else:
            return


class AcyclicFiles(Contract):
    """No files import each other in a circle.

    The built-in `acyclic_siblings` misses a circle that passes through an `__init__.py`.
    """

    def check(self, graph, verbose):
        imported_by = graph.find_modules_directly_imported_by
        imports = {module: sorted(imported_by(module)) for module in sorted(graph.modules)}
        cycles = list(cycles_in(imports))
        return ContractCheck(kept=not cycles, metadata={"cycles": cycles})

    def render_broken_contract(self, check):
        for cycle in check.metadata["cycles"]:
            output.print_error(f"- {' -> '.join(cycle)}", bold=False)
            output.new_line()
