"""The variance notebook gives the right answer, and its model step is optional."""

import json

import nbformat
import pytest

from tests.harness import ROOT

CELLS = nbformat.read(ROOT / "notebooks" / "variance.ipynb", as_version=4).cells
*WITHOUT_A_MODEL, MODEL_STEP = [cell.source for cell in CELLS if cell.cell_type == "code"]


@pytest.fixture
def notebook(kernel):
    for source in WITHOUT_A_MODEL:
        kernel.run(source)
    return kernel


def test_the_answer_meets_the_policy_and_leads_to_its_rows(notebook):
    assert notebook.value("wb['answer']").splitlines() == [
        "Costs rose by $18,550.",
        "GPU hours +10,000: volume +10,000.",
        "Data transfer +4,000: volume +4,000.",
        "Support seats +3,600: Helpwell's price +3,600 (+40%).",
        "SMS alerts +150: volume -40, Textra's price +190 (+25%).",
    ]
    assert notebook.value("wb['review']") == {"rounds": 3, "stopped": "until", "converged": True}
    found = notebook.value("{entry.id: entry.data for entry in wb.why('answer').walk() if ':' in entry.id}")
    assert len(found) == 4
    assert found["rows:GPU hours"] == {
        "usage": {"last_quarter": 4_000, "this_quarter": 8_000},
        "prices": {"supplier": "Nimbus", "last_quarter": 2.5, "this_quarter": 2.5},
    }


def test_the_corrected_figure_ran_one_line_of_the_fan_out(notebook):
    ran = notebook.value("wb.engine.state['drivers'].run.notes")
    assert (ran["items"], ran["items_run"]) == (6, 1)


def test_a_stricter_policy_withdraws_the_answer_until_it_is_approved(notebook):
    notebook.run("wb['policy'] = wb['policy'].replace('90%', '98%')")
    assert notebook.value("[question.id for question in wb.questions]") == ["approved"]
    notebook.run("wb['answer']", raises=True)
    notebook.run("wb.answer('approved', False)")
    notebook.run("wb['answer']", raises=True)
    notebook.run("wb.answer('approved', True)")
    assert "Storage +1,000" in notebook.value("wb['answer']")


def test_the_model_step_rewords_the_approved_answer(notebook, server):
    server.says("Mostly GPUs.")
    chosen = MODEL_STEP.replace('os.environ.get("VARIANCE_MODEL")', '"scripted"')
    reply = notebook.run(chosen.replace('os.environ.get("VARIANCE_BASE_URL")', repr(server.url)))
    assert reply.stdout == "Mostly GPUs.\n"
    assert json.loads(server.last_said()) == {"answer": notebook.value("wb['answer']")}
