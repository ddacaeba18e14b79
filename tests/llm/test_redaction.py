from string import ascii_letters, digits
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from reactifact_nb import redaction
from reactifact_nb.redaction import conceal, conceal_within, redact


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.text(ascii_letters + digits + "-_", min_size=8, max_size=40), st.lists(st.text(), min_size=2))
def test_a_concealed_key_is_gone_from_any_text(key, around):
    key = f"k-{key}"
    conceal(f"Bearer {key}")
    try:
        assert key not in redact(key.join(around))
    finally:
        redaction._known.discard(key)


def test_a_key_is_found_deep_in_a_client_that_refers_to_itself():
    client = SimpleNamespace(region="europe-west")
    client.wrapper = SimpleNamespace(owner=client, _headers={"x-goog-api-key": "deep-down-1"})
    conceal_within(client)
    assert redact("deep-down-1 in europe-west") == "[hidden] in europe-west"


def test_credentials_are_known_by_their_spelling_and_prose_is_not():
    assert redact("postgres://ann:pw@db/costs") == "postgres://[hidden]@db/costs"
    prose = "Basic understanding of http://localhost:8000/v1, from ann@example.com"
    assert redact(prose) == prose
