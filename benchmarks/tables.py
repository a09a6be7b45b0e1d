"""The tables in docs/performance, and the summary that is made from them."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import LEAD, ROOT, all_tasks

SUMMARY_PAGE = ROOT / "docs" / "performance.md"
PAGES = [
    SUMMARY_PAGE.parent / link
    for link in re.findall(r"\((performance/[\w-]+\.md)\)", SUMMARY_PAGE.read_text("utf-8"))
]
"""In the order in which the summary's page lists them."""

Row = dict[str, str]


def markdown(rows: list[Row], text_columns: tuple[str, ...] = ("Case", "Program")) -> str:
    columns = list({name: None for row in rows for name in row})
    lines = [columns, ["---" if name in text_columns else "---:" for name in columns]]
    lines += [[row.get(name, "") for name in columns] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def page_of(name: str) -> Path | None:
    """The page that has a place for this table, between `<!-- name -->` and `<!-- /name -->`."""
    pages = [*PAGES, SUMMARY_PAGE]
    return next((page for page in pages if _place(name).search(page.read_text("utf-8"))), None)


def publish(name: str, table: str) -> None:
    """Write a table into its place, or print it if it has none yet."""
    content = f"<!-- {name} -->\n{table}\n<!-- /{name} -->"
    if page := page_of(name):
        page.write_text(_place(name).sub(lambda _: content, page.read_text("utf-8")), "utf-8")
    else:
        print(f"No page of docs/performance has this table yet:\n{content}")


def published(name: str) -> list[Row]:
    """The rows of a table as it stands in the docs."""
    if (page := page_of(name)) is None:
        return []
    lines = _place(name).findall(page.read_text("utf-8"))[0].splitlines()
    cells = [[cell.strip() for cell in line[1:-1].split("|")] for line in lines]
    return [dict(zip(cells[0], row, strict=True)) for row in cells[2:]]


def summaries() -> dict[str, str]:
    """The tables `leads` and `losses`. Each case counts with its fastest peer."""
    leads, losses = [], []
    for task in all_tasks().values():
        if not (closest := list(_closest_peers(published(task.name)))):
            continue
        job = f"[{task.title}]({_link(task.name)})"
        ratios = sorted(ratio for _, _, ratio in closest)
        spread = " to ".join(dict.fromkeys(f"{ratio:g}" for ratio in (ratios[0], ratios[-1])))
        peers = ", ".join(dict.fromkeys(peer.partition(",")[0] for _, peer, _ in closest))
        leads.append((_order(task.name), {"Job": job, "Fastest peer": peers, LEAD: f"{spread}×"}))
        losses += [
            (_order(task.name), {"Job": job, "Case": case, "Peer": peer, LEAD: f"{ratio:g}×"})
            for case, peer, ratio in closest
            if ratio < 1
        ]
    text_columns = ("Job", "Case", "Peer", "Fastest peer")
    return {
        name: markdown([row for _, row in sorted(rows, key=lambda item: item[0])], text_columns)
        for name, rows in {"leads": leads, "losses": losses}.items()
    }


def _closest_peers(rows: list[Row]) -> Iterator[tuple[str, str, float]]:
    """For each case, its name, its fastest peer and firth's lead over that one."""
    case, peers = "", {}
    for row in rows:
        case = row.get("Case") or case
        if row.get(LEAD):
            peers.setdefault(case, []).append((float(row[LEAD].rstrip("×")), row["Program"]))
    for case, found in peers.items():
        ratio, peer = min(found)
        yield case, peer, ratio


def _place(name: str) -> re.Pattern[str]:
    marker = re.escape(name)
    return re.compile(f"<!-- {marker} -->\n(.*?)\n?<!-- /{marker} -->", re.DOTALL)


def _text_before(name: str) -> tuple[Path, str]:
    page = page_of(name)
    return page, page.read_text("utf-8").partition(f"<!-- {name} -->")[0]


def _order(name: str) -> tuple[int, int]:
    page, text = _text_before(name)
    return PAGES.index(page), len(text)


def _link(name: str) -> str:
    page, text = _text_before(name)
    heading = re.findall("^#+ (.*)", text, re.MULTILINE)[-1]
    anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    return f"performance/{page.name}#{anchor}"
