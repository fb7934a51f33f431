import json
import shutil

import pytest
from support import needs

NOTEBOOKS = sorted((needs.ROOT / "notebooks").glob("*.ipynb"))


def as_case(path):
    """One that runs an experiment or models power may build firmware and start emulators."""
    is_slow = any(call in path.read_text() for call in ("run_experiment", "leakage_power"))
    return pytest.param(path, marks=[pytest.mark.slow] * is_slow)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_committed_without_outputs(path):
    cells = json.loads(path.read_bytes())["cells"]
    assert not [cell for cell in cells if cell.get("outputs") or cell.get("execution_count")]


@pytest.mark.parametrize("path", [*map(as_case, NOTEBOOKS)], ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_each_plot_once(path, tmp_path, monkeypatch):
    for module in ("nbclient", "ipykernel"):
        needs.extra(module, name="notebooks")
    import nbclient
    import nbformat

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    folder = shutil.copytree(path.parent, tmp_path / "notebooks")
    notebook = nbformat.read(path, as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": str(folder)}}).execute()
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    images = [data["image/png"] for data in shown if "image/png" in data]
    assert len(set(images)) == len(images) > 0
