import pytest
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from reactifact_nb.llm import LLM
from tests.llm.openai_server import Reply
from tests.llm.samples import Quote, failure, notes, reading

HALF = "The price is 1"


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("finish", "cause"), [("error", "'error'"), ("abort", "'abort'"), ("model_length", "cut off")]
)
def test_an_answer_that_ends_early_fails_and_is_not_recorded(server, stream, finish, cause):
    server.says(Reply(HALF, finish=finish), "The price is 120.")
    wb = reading(server.llm(stream=stream))
    assert cause in failure(wb)
    assert (wb.artifact("reply").data, notes(wb)["tokens"]) == (None, 120)
    wb.rerun("reply")
    assert wb["reply"].strip() == "The price is 120."


def test_a_stream_needs_a_finish_reason_and_a_whole_reply_does_not(server):
    server.says(Reply(HALF, finish=None))
    assert "ended early" in failure(reading(server.llm(stream=True)))
    behind = FallbackModel(OpenAIChatModel("scripted", provider=OpenAIProvider(server.url, "none")))
    assert "ended early" in failure(reading(LLM(behind, stream=True, debounce=0)))
    assert reading(server.llm(stream=False))["reply"] == HALF


@pytest.mark.parametrize("stream", [True, False])
def test_a_servers_own_word_for_a_finished_answer_is_accepted(server, stream):
    server.says(Reply("Fine.", finish="eos"))
    assert reading(server.llm(stream=stream))["reply"].strip() == "Fine."


def test_calls_of_a_response_that_ends_early_are_not_acted_on(server):
    ordered = []

    def order(count: int):
        ordered.append(count)

    server.says(Reply(calls=[("order", {"count": 1})], finish="abort"), "Done.")
    assert "ended early" in failure(reading(server.llm(stream=True), tools=[order]))
    assert not ordered
    server.says(Reply(calls=[("final_result", {"vendor": "Acme", "price": 1})], finish=None))
    assert "ended early" in failure(reading(server.llm(stream=True), output=Quote))


def test_a_response_that_is_marked_incomplete_fails():
    model = FunctionModel(lambda *_: ModelResponse([TextPart(HALF)], state="incomplete"))
    assert "ended early" in failure(reading(LLM(model, debounce=0)))
