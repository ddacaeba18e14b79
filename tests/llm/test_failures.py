import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from reactifact_nb import Consume, Workbench
from reactifact_nb.llm import LLM, Budget, BudgetExceeded, LLMAgent
from tests.llm.loopback import unanswered
from tests.llm.openai_server import HANG, KEY, Reply, answer, call
from tests.llm.samples import Quote, all_that_is_kept, failure, notes, rate, reader, reading


def test_a_rate_limit_fails_that_node_alone_and_an_edit_heals_it(server):
    server.says(Reply("Slow down", status=429, headers={"Retry-After": "7"}), "Fine.")
    wb = reading(server.llm())
    wb.formula("length", lambda email: len(email))
    message = failure(wb)
    assert all(part in message for part in ("rate limit", "429", "Slow down", "wait 7 s"))
    assert (wb["length"], len(server.requests)) == (14, 1)
    wb["email"] = "Again"
    assert wb["reply"] == "Fine."


@pytest.mark.parametrize(
    ("options", "id"),
    [
        ({"consumes": [Consume(id="quote")]}, "a"),
        ({"consumes": [Consume(id="quote")], "id": "b"}, "b"),
        ({"consumes": [Consume(Quote, many=True)]}, "a"),
        ({"consumes": [Consume(Quote)], "wait": "any"}, "a"),
        ({"consumes": [Consume(Quote)], "id": "b"}, "b"),
    ],
)
def test_a_first_call_that_fails_has_a_failed_answer_that_blocks_its_readers(server, options, id):
    server.says(Reply("Overloaded", status=503), "Fine.")
    wb = Workbench()
    wb.input("quote", Quote(vendor="Acme", price=1))
    wb.add(LLMAgent("a", server.llm(), **options))
    wb.formula("length", len, consumes=[id])
    assert "503" in failure(wb, "length")
    assert (wb.artifact(id).status, wb.artifact("length").status) == ("failed", "blocked")
    wb["quote.price"] = 2
    assert wb["length"] == 5


def test_an_agent_that_answers_for_each_artifact_fails_under_no_other_id(server):
    server.says(Reply("Overloaded", status=503))
    wb = Workbench()
    wb.input("quote", Quote(vendor="Acme", price=1))
    wb.add(LLMAgent("a", server.llm(), consumes=[Quote]))
    assert "503" in failure(wb, "a:quote")
    assert "a" not in wb


def test_a_503_with_one_retry_is_tried_twice_in_plain_sight(server):
    server.says(Reply("Overloaded", status=503))
    wb = reading(server.llm(), retries=1, backoff=0)
    assert "503" in failure(wb)
    assert len(server.requests) == len(wb.engine.state["run", "reply", ""].run.attempts) == 2


@pytest.mark.parametrize("limit", [{"timeout": 1}, {"settings": {"request_timeout": 1}}])
def test_a_silent_server_times_out(server, limit):
    server.says(HANG)
    assert "time" in failure(reading("scripted", base_url=server.url, debounce=0, **limit))
    assert not server.requests or server.hung_up.wait(10)


def test_a_dead_server_cannot_be_reached():
    with unanswered() as url:
        assert "cannot be reached" in failure(reading(LLM("scripted", base_url=url, debounce=0)))


def test_a_malformed_answer_is_sent_back_for_correction(server):
    server.says(answer(vendor="Acme", price=-1), answer(vendor="Acme", price=1))
    assert reading(server.llm(), output=Quote)["reply"].price == 1
    assert "greater than or equal to 0" in server.last_said()


def test_an_answer_that_stays_malformed_fails_with_its_field(server):
    server.says(answer(vendor="Acme", price="cheap"))
    message = failure(reading(server.llm(), output=Quote))
    assert "malformed" in message
    assert "price" in message
    assert len(server.requests) == 3


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("finish", "said"), [("length", "max_tokens"), ("content_filter", "content filter")])
def test_an_answer_that_was_cut_off_is_not_published(server, finish, said, stream):
    server.says(Reply("The total is 1,2", finish=finish))
    assert said in failure(reading(server.llm(stream=stream)))


def test_a_tool_that_raises_is_named(server):
    server.says(call("rate", currency="XYZ"), "I made it up.")
    assert "The tool 'rate' raised KeyError: 'XYZ'" in failure(reading(server.llm(), tools=[rate]))


def test_a_missing_key_names_its_variable(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    assert "OPENAI_API_KEY" in failure(reading("openai:gpt-5", debounce=0))


class TestBudgets:
    def test_a_model_that_never_stops_calling_tools_is_stopped_by_default(self, server):
        server.says(call("rate", currency="EUR"))
        assert "calls_per_question=12" in failure(reading(server.llm(), tools=[rate]))
        assert len(server.requests) == 12

    def test_a_spent_budget_stops_calls_until_it_is_raised(self, server):
        llm = server.llm(budget=Budget(tokens=125))
        wb = reading(llm)
        wb["reply"]
        wb["email"] = "More"
        assert "tokens=125" in failure(wb)
        assert isinstance(wb.artifact("reply").error, BudgetExceeded)
        assert (llm.budget.calls_used, llm.budget.tokens_used) == (1, 120)
        wb.add(reader(server.llm(budget=Budget(tokens=500))))
        assert (wb["reply"], len(server.requests)) == ("Fine.", 2)

    def test_parallel_runs_share_it(self, server):
        class Email(BaseModel):
            text: str

        wb = Workbench()
        wb.inputs(**{f"email{number}": Email(text="Hi") for number in range(20)})
        wb.add(LLMAgent("reply", server.llm(budget=Budget(calls=5)), consumes=[Consume(Email)]))
        wb.wait()
        assert len(server.requests) == 5

    def test_an_oversized_prompt_is_never_sent(self, server):
        wb = reading(server.llm(), prompt=lambda inputs: "word " * 200_000)
        assert "tokens_per_question" in failure(wb)
        assert not server.requests

    def test_tokens_are_estimated_where_the_server_counts_none(self, server):
        server.says(Reply("word " * 400, counted=False))
        llm = server.llm()
        wb = reading(llm)
        wb["reply"]
        assert notes(wb)["tokens_estimated"]
        assert 500 < llm.budget.tokens_used < 600

    @settings(max_examples=50, deadline=None, derandomize=True)
    @given(st.integers(0, 10), st.integers(0, 500), st.lists(st.integers(0, 100)))
    def test_what_is_admitted_fits_and_what_is_refused_costs_nothing(self, calls, tokens, prompts):
        budget, admitted = Budget(calls, tokens), []
        for prompt in prompts:
            try:
                budget.admit(prompt, 0, 0)
                admitted.append(prompt)
            except BudgetExceeded:
                assert len(admitted) == calls or sum(admitted) + prompt > tokens
        assert budget.calls_used == len(admitted) <= calls
        assert budget.tokens_used == sum(admitted) <= tokens


class TestKeys:
    @pytest.mark.parametrize("given_by", ["keyword", "provider", "environment"])
    def test_a_key_that_the_server_echoes_is_kept_nowhere(self, server, monkeypatch, given_by):
        key = f"key-by-{given_by}"
        server.says(Reply(f"Incorrect API key: {key}", status=401))
        if given_by == "environment":
            monkeypatch.setenv("OPENAI_API_KEY", key)
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            llm = LLM("openai-chat:scripted")
        elif given_by == "provider":
            llm = LLM(OpenAIChatModel("scripted", provider=OpenAIProvider(server.url, key)))
        else:
            llm = server.llm(api_key=key)
        wb = reading(llm, retries=1, backoff=0)
        assert "Incorrect API key: [hidden]" in failure(wb)
        assert server.keys[0] == f"Bearer {key}"
        assert key not in all_that_is_kept(wb) + repr(llm) + repr(reader(llm))

    def test_nor_is_one_that_a_tool_tells_the_model(self, server):
        def whoami():
            print("using", KEY)
            return {"key": KEY}

        server.says(call("whoami"), f"Your key is {KEY}.")
        wb = reading(server.llm(), tools=[whoami])
        assert wb["reply"] == "Your key is [hidden]."
        assert KEY not in all_that_is_kept(wb)

    def test_a_word_that_serves_as_a_key_stays_in_answers(self, server):
        server.says("Basic plan2027 runs on ollama.")
        assert reading(server.llm(api_key="ollama"))["reply"] == "Basic plan2027 runs on ollama."

    def test_another_server_is_not_sent_the_key_for_openai(self, server, monkeypatch):
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        reading(server.llm(api_key=None)).wait()
        assert server.keys == ["Bearer none"]

    def test_declaring_a_corrected_key_heals_the_node(self, server):
        server.says(lambda _: "Fine." if KEY in server.keys[-1] else Reply("No", status=401))
        wb = reading(server.llm(api_key="mistyped"))
        assert "refused the key" in failure(wb)
        wb.add(reader(server.llm()))
        assert wb["reply"] == "Fine."
