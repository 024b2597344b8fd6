"""Running calls, and remembering the last so that the next can refer to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from shipsight.assistant import calls, explaining, listing
from shipsight.assistant.inventory import Inventory
from shipsight.assistant.listing import Result
from shipsight.assistant.quantities import CannotTell
from shipsight.assistant.selection import Chooser
from shipsight.ships import Ships

RUNNERS: dict[type, Callable[[Any, Chooser], Result]] = {
    calls.Count: listing.count,
    calls.Find: listing.find,
    calls.Measure: listing.measure,
    calls.Locate: listing.locate,
    calls.Tally: listing.tally,
    calls.Classify: explaining.classify,
    calls.Compare: explaining.compare,
    calls.Describe: explaining.describe,
    calls.Look: explaining.look,
    calls.Decline: explaining.decline,
}


@dataclass(frozen=True)
class Reply:
    answer: str
    ships: Ships
    """Those that the answer refers to."""
    number: float | None
    """The one figure that was asked for, if there is one."""
    calls: list[calls.Tool]

    def __str__(self) -> str:
        return self.answer

    def record(self, most_ships: int | None = None) -> dict[str, Any]:
        """What `ask --json` prints. A ship has its outline too, if masks were asked for."""
        masks = any(isinstance(call, calls.Locate) and call.shape == "mask" for call in self.calls)
        records = self.ships[:most_ships].records(masks)
        return {
            "answer": self.answer,
            "ships": records,
            "number": self.number,
            "calls": msgspec.to_builtins(self.calls),
        }


class Toolbox:
    """One conversation's tools."""

    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self.focus: list[int] | None = None
        """The ships that "it" and "those" mean."""
        self.last: calls.Tool | None = None
        self._focus_then: list[int] | None = None

    def run(self, call: calls.Tool, again: bool = False) -> Reply:
        """A call that repeats the last with a change goes `again` to the ships that the last began from."""
        focus = self._focus_then if again else self.focus
        try:
            text, ships, number = RUNNERS[type(call)](call, Chooser(self.inventory, focus))
        except CannotTell as error:
            text, ships, number = f"I can't tell: {error}.", self.inventory.ships[:0], None
        if isinstance(call, calls.OnShips):
            self.last, self._focus_then = call, focus
            of_picture = isinstance(call, calls.Classify) and call.ships == calls.Selection(among="previous")
            found_none = number == 0 and call.ships.among == "scene" and not call.ships.ids
            if (len(ships) or found_none) and not of_picture:
                self.focus = ships.id.tolist()
        return Reply(text, ships, number, [call])

    def joined(self, replies: list[Reply]) -> Reply:
        if len(replies) == 1:
            return replies[0]
        ids = [*dict.fromkeys(number for reply in replies for number in reply.ships.id.tolist())]
        answer, made = "\n".join(map(str, replies)), [call for reply in replies for call in reply.calls]
        numbers = [reply.number for reply in replies if reply.number is not None]
        return Reply(answer, self.inventory.by_id(ids), numbers[0] if len(numbers) == 1 else None, made)
