"""The Python in the docs."""

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "tests/fixtures/released.md"])
def test_the_examples_run(page, examples, text, capsys):
    exec("".join(examples(page, "python")), {})
    first_neighbour = capsys.readouterr().out.split()[0].strip("[(',")
    assert first_neighbour in text.split()
