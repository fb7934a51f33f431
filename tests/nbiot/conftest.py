import shutil

import pytest

from pqrig import nbiot


@pytest.fixture(scope="package")
def provisioned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nbiot")
    nbiot.enrol(nbiot.init(folder / "lab"), "meter", out=folder / "meter")
    return folder


@pytest.fixture(autouse=True)
def site(provisioned, tmp_path, monkeypatch):
    """The working directory, with the server `lab` and its device `meter`."""
    shutil.copytree(provisioned, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("logging.basicConfig", lambda **_: None)
    return tmp_path
