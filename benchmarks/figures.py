"""What a comparison finds: tables of numbers, printed as Markdown and drawn as bars."""

import math
from pathlib import Path
from typing import NamedTuple


class ResultTable(NamedTuple):
    title: str
    columns: list[str]
    rows: dict[str, list[float]]  # NaN where nothing was measured
    plotted: tuple[str, ...] = ()  # columns

    def print_table(self) -> "ResultTable":
        lines = [["", *self.columns], ["---", *["--:"] * len(self.columns)]]
        lines += [[name, *map(_format_number, values)] for name, values in self.rows.items()]
        print(f"\n{self.title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines), flush=True)
        return self


def _format_number(value: float) -> str:
    return "" if math.isnan(value) else f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def plot_tables(tables: list[ResultTable], peers: tuple[str, ...], path: Path) -> None:
    """A panel for each plotted column. Rows whose names start with one of `peers` are gray."""
    from matplotlib.figure import Figure

    panels = [(table, column) for table in tables for column in table.plotted]
    rows = math.ceil(len(panels) / 2)
    figure = Figure(figsize=(12, 2.3 * rows), layout="constrained")
    for index, (table, column) in enumerate(panels, 1):
        column_index = table.columns.index(column)
        bars = {
            name.replace("`", ""): row[column_index]
            for name, row in table.rows.items()
            if not math.isnan(row[column_index])
        }
        axes = figure.add_subplot(rows, 2, index)
        colors = ["#a8adb5" if name.startswith(peers) else "#1f6feb" for name in bars]
        axes.bar_label(axes.barh(list(bars), list(bars.values()), color=colors), fmt=_format_number, padding=3)
        axes.set_title(f"{table.title}: {column}", loc="left", fontsize=11, fontweight="bold")
        axes.set(xticks=[], xlim=(0, 1.15 * max(bars.values())))
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=80)
