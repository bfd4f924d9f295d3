"""`%load_ext kshim`, and its cell magic."""

from typing import Any

from kshim.core.text import printable


def load(shell: Any) -> None:
    def kshim_verify(line: str, cell: str) -> None:
        """Run the cell, and check its kernels. `%%kshim_verify NAME` keeps the report in NAME."""
        from kshim.verify.block import verifying

        name = line.strip()
        if name and not name.isidentifier():
            return shell.show_usage_error(f"%%kshim_verify takes only a variable's name, not {name!r}")
        with verifying() as report:
            shell.run_cell(cell)
        if name:
            shell.user_ns[name] = report
        return print(printable(str(report)))

    shell.register_magic_function(kshim_verify, "cell")
