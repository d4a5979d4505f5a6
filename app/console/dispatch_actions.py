"""Looking at why dispatch chooses as it does."""

from functools import partial

from app.console import legend
from app.console.context import Context, RefusalError
from app.console.dialogs import Notice
from app.console.order_table import OrderTable
from app.console.spans import Line, Span
from app.dispatch_words import NO_EDGES, NO_VALUES, verdict

TERMS = ("value", "cost", "ends", "leaves", "weight")
MOST_EDGES = 8


async def explain(context: Context) -> None:
    order, clock = context.row(OrderTable), context.picture.wording.clock
    found = await context.send(partial(context.client.explain, order.id))
    text: list[Line] = [[Span(NO_EDGES)], [Span(order.reason)]]
    if edges := found.edges[:MOST_EDGES]:
        width = max(len("drone"), *(len(edge.drone) for edge in edges))
        headings = f"{'drone':<{width}} takeoff" + "".join(f"{term:>8}" for term in TERMS)
        text = [[Span(headings, legend.GREY)]]
        for edge in edges:
            terms = "".join(f"{getattr(edge, term):8.3f}" for term in TERMS)
            row = f"{edge.drone:<{width}} {clock(edge.takeoff_s):>7}{terms}"
            text.append([Span(row, f"bold {legend.BLUE}" if edge.chosen else "")])
        chosen = edges[0].drone if edges[0].chosen else None
        text += [[], *([Span(line)] for line in verdict(chosen, found.urgent, found.learned))]
    await context.ask(Notice(f"Why {order.id} is dispatched so", text))


async def swap_values(context: Context) -> None:
    picture = context.picture
    if picture.settings.values:
        picture.settings.values = False
        return
    picture.values = await context.send(context.client.values)
    if not picture.values.hexagons:
        raise RefusalError(NO_VALUES)
    picture.settings.values = True
