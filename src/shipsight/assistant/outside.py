"""An outside language model as the one that chooses the calls. Its own words are never shown."""

import json
from typing import Any

from shipsight.assistant import calls
from shipsight.assistant.tools import Reply, Toolbox
from shipsight.errors import ChatError, QuestionError
from shipsight.models.chat import Chat

MAX_ROUNDS, REMEMBERED_TURNS = 4, 8
BRIEF = (
    "You turn a question about the ships in one satellite image into tool calls. The user is shown the results of your "
    "last calls, and none of your own words, so always call a tool, and stop once a result answers the question. "
    "One call usually does. Give only the arguments that the question needs. "
    'For "it" or "those", use "among": "previous". For the longest ship, use "order": "longest" and "limit": 1. '
    "Call cannot_tell for what no tool measures. The types are: {}."
)


class OutsideModel:
    def __init__(self, chat: Chat, toolbox: Toolbox) -> None:
        self._chat, self._toolbox, self._turns = chat, toolbox, list[list[dict[str, Any]]]()
        self._tools = [
            {
                "type": "function",
                "function": {"name": name, "description": tool.__doc__, "parameters": calls.schema(name)},
            }
            for name, tool in calls.TOOLS.items()
        ]

    def ask(self, question: str) -> Reply:
        brief = BRIEF.format(", ".join(self._toolbox.inventory.examiner.knowledge.types))
        earlier = [{"role": "system", "content": brief}, *(one for turn in self._turns for one in turn)]
        turn: list[dict[str, Any]] = [{"role": "user", "content": question}]
        replies: list[Reply] = []
        made, fault = list[object](), None
        for _ in range(MAX_ROUNDS):
            wanted = self._chat.call_tools(earlier + turn, self._tools)
            if not wanted or [one["function"] for one in wanted] == made:
                break
            made, answered = [one["function"] for one in wanted], []
            turn.append({"role": "assistant", "content": "", "tool_calls": wanted})
            for one in wanted:
                try:
                    answered.append(self._toolbox.run(_parsed(one["function"])))
                    content = answered[-1].answer
                except QuestionError as error:
                    content = fault = str(error)
                turn.append({"role": "tool", "tool_call_id": one.get("id", ""), "content": content})
            replies = answered or replies
        if fault and not replies:
            raise ChatError(
                f"{self._chat.model}: made no valid call ({fault}) Choose a model that is better with tools."
            )
        reply = self._toolbox.joined(replies or [self._toolbox.run(calls.Decline())])
        self._turns = [*self._turns, [*turn, {"role": "assistant", "content": reply.answer}]][-REMEMBERED_TURNS:]
        return reply


def _parsed(function: dict[str, Any]) -> calls.Tool:
    arguments = function.get("arguments") or {}
    try:
        return calls.parse_call(
            str(function.get("name")), json.loads(arguments) if isinstance(arguments, str) else arguments
        )
    except ValueError as error:
        raise QuestionError(f"the arguments aren't JSON ({error}).") from None
