"""The views, in the order of their number keys. A new one is a class here and a place in `VIEWS`.

Their sizes, and which panes a small screen leaves out, are in console.tcss.
"""

from typing import ClassVar

from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical

from app.console.alert_panes import AlertTable, StoryPane
from app.console.events_pane import EventsPane
from app.console.feed import Wants
from app.console.fleet_table import FleetTable
from app.console.map_pane import MapPane, SortieMap
from app.console.order_table import OrderTable
from app.console.pane import Pane
from app.console.picture import Picture
from app.console.plan_panes import ChangeTable, PreflightPane, SortieTable
from app.console.profile_pane import ProfileInset, ProfilePane
from app.console.shift_panes import BoardPane, PointTable, TaskTable
from app.console.site_tables import PlaceTable, ZoneTable
from app.console.timeline import DroneLanes, PadLanes, Window

_LIVE_ONLY = {"board", "tasks", "drop_points"}


class View(Container):
    NAME: ClassVar[str]
    ABOUT: ClassVar[str]
    KEYS: ClassVar[str]
    """The keys that the footer offers after those of the pane in focus, most useful first."""
    FIRST: ClassVar[type[Pane]]

    _focus: Pane | None = None

    @property
    def panes(self) -> list[Pane]:
        """Those on screen."""
        panes = self.walk_children(Pane)
        return [pane for pane in panes if all(node.display for node in pane.ancestors_with_self)]

    @property
    def pane(self) -> Pane:
        """The one that has the focus, or had it last."""
        focused = self.screen.focused
        if isinstance(focused, Pane) and self in focused.ancestors:
            self._focus = focused
        return self._focus if self._focus and self._focus.display else self.query_one(self.FIRST)

    def put_away(self) -> None:
        self._focus = self.pane
        for pane in self.panes:
            pane.put_away()
        self.display = False

    def wants(self, picture: Picture) -> Wants:
        details = frozenset(detail for pane in self.panes for detail in pane.WANTS)
        if picture.settings.values and any(isinstance(pane, MapPane) for pane in self.panes):
            details |= {"values"}
        if picture.snapshot.replay:
            details -= _LIVE_ONLY
        return Wants(details, self.pane.sortie_id(picture))


class MapView(View):
    NAME, ABOUT = "Map", "the map, with the fleet, the orders and the latest events"
    KEYS, FIRST = "p l f H R L h plus i F z n", FleetTable

    def compose(self) -> ComposeResult:
        yield Horizontal(MapPane(), Vertical(FleetTable(), OrderTable(), classes="side"))
        yield EventsPane()


class FleetView(View):
    NAME, ABOUT = "Fleet", "every drone's mode, link, battery and next stop"
    KEYS, FIRST = "H R L U slash s f", FleetTable

    def compose(self) -> ComposeResult:
        yield FleetTable()
        yield ProfileInset().add_class("if-tall")


class OrdersView(View):
    NAME, ABOUT = "Orders", "every order's state and times, or why it is unserved"
    KEYS, FIRST = "n D slash s I p", OrderTable

    def compose(self) -> ComposeResult:
        yield Horizontal(OrderTable(), MapPane().add_class("if-wide"))


class PlanView(View):
    NAME, ABOUT = "Plan", "sorties to approve, their preflight, and what changed"
    KEYS, FIRST = "p l w c h Z slash s E", SortieTable

    def compose(self) -> ComposeResult:
        yield Container(SortieTable(), ChangeTable(), classes="pair")
        yield Horizontal(ProfileInset(), PreflightPane(), classes="if-tall")


class SortieView(View):
    NAME, ABOUT = "Sortie", "the selected sortie's battery, height, track and preflight"
    KEYS, FIRST = "escape H R L i", ProfilePane

    def compose(self) -> ComposeResult:
        yield Horizontal(ProfilePane(), SortieMap().add_class("if-wide"))
        yield PreflightPane()


class TimelineView(View):
    NAME, ABOUT = "Timeline", "flights, charging and pads against time"
    KEYS, FIRST = "i enter slash H R L", DroneLanes

    def compose(self) -> ComposeResult:
        window = Window()
        yield DroneLanes(window)
        yield PadLanes(window)


class SitesView(View):
    NAME, ABOUT = "Sites", "sites, pads and chargers; zones, permits and drop points"
    KEYS, FIRST = "Z D M tab slash i", PlaceTable

    def compose(self) -> ComposeResult:
        tables = Vertical(PlaceTable(), ZoneTable(), PointTable())
        yield Horizontal(tables, MapPane().add_class("if-wide"))


class AlertsView(View):
    NAME, ABOUT = "Alerts", "alerts to acknowledge, Roost's reasons, and every event"
    KEYS, FIRST = "a A H R L slash tab", AlertTable

    def compose(self) -> ComposeResult:
        yield AlertTable()
        yield StoryPane()
        yield EventsPane()


class ShiftView(View):
    NAME, ABOUT = "Shift", "go or no-go, weather, notes; the crew's tasks and manifests"
    KEYS, FIRST = "B l h T G N X W tab slash", TaskTable

    def compose(self) -> ComposeResult:
        yield BoardPane()
        yield TaskTable()


VIEWS = (
    *(MapView, FleetView, OrdersView, PlanView, SortieView),
    *(TimelineView, SitesView, AlertsView, ShiftView),
)
